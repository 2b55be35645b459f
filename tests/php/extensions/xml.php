<?php
require __DIR__ . "/_attempt.php";

$source = <<<'XML'
    <?xml version="1.0" encoding="UTF-8"?>
    <!DOCTYPE shelf [<!ENTITY owner "Ann &amp; Bo">]>
    <shelf xmlns:m="http://example.org/meta" of="us">
      <book id="a" m:rank="2"><title>Dune</title><price>9.5</price></book>
      <book id="b"><title><![CDATA[<Emma>]]></title><price>4</price><m:note>&owner;</m:note></book>
    </shelf>
    XML;
$document = new DOMDocument();
$document->preserveWhiteSpace = false;
$document->formatOutput = true;
$document->loadXML($source);
$xpath = new DOMXPath($document);
$xpath->registerNamespace("php", "http://php.net/xpath");
$xpath->registerPhpFunctions("strrev");
foreach (["sum(//price)", "string(//book[@m:rank > 1]/title)", "count(//price/preceding-sibling::*)", "name((//book/*)[last()])", "php:functionString('strrev', //title)"] as $expression) {
    attempt(fn () => $xpath->evaluate($expression));
}
$books = $document->getElementsByTagName("book");
$added = $document->documentElement->insertBefore($document->createElement("book"), $books[1]);
$added->setAttributeNS("http://example.org/meta", "m:rank", '"1"');
$added->append($document->createElementNS("http://example.org/other", "title", "A &amp; B"), $books->item(0)->lastChild);
attempt(fn () => [$books->length, $added->firstChild->getNodePath(), $books[2]->getLineNo(), $added === $books[1]]);
echo $document->saveXML($document->documentElement), "\n";
attempt(fn () => $added->appendChild($document->documentElement));
attempt(fn () => $added->appendChild(new DOMDocument()->createElement("stranger")));
attempt(fn () => $document->createElement("not a name"));

$simple = simplexml_load_string($source);
attempt(fn () => [(string) $simple["of"], (string) $simple->book[1]->title, $simple->book->price * 2, count($simple->book), isset($simple->book[2])]);
attempt(fn () => [(string) $simple->book[1]->children("m", true)->note, $simple->xpath("//book[price < 5]/@id"), $simple->book[0]]);
$simple->book[0]->title = "Dune <2>";
$simple->book[1]["id"] = "c";
$simple->lender->name = "Cy";
unset($simple->book[1]->price);
echo $simple->book[0]->asXML(), $simple->lender->asXML(), count($simple->book[1]), "\n";

libxml_use_internal_errors(true);
$problems = function (): array {
    $found = array_map(fn ($error) => "$error->line: " . trim($error->message), libxml_get_errors());
    libxml_clear_errors();
    return $found;
};
attempt(fn () => [simplexml_load_string("<a>\n<b></a>"), $problems()[0]]);
attempt(fn () => (string) simplexml_load_string('<!DOCTYPE a [<!ENTITY secret SYSTEM "' . __FILE__ . '">]><a>[&secret;]</a>'));
$laughs = '<!ENTITY e0 "laugh">' . implode(array_map(fn ($n) => "<!ENTITY e$n '" . str_repeat("&e" . $n - 1 . ";", 10) . "'>", range(1, 10)));
attempt(fn () => simplexml_load_string("<!DOCTYPE a [$laughs]><a>&e10;</a>", options: LIBXML_NOENT));
$problems();

$schema = <<<'XSD'
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:attributeGroup name="sized"><xs:attribute name="size" type="xs:positiveInteger" use="required"/></xs:attributeGroup>
      <xs:group name="parts"><xs:choice><xs:element name="b" type="xs:boolean"/><xs:any namespace="##other" processContents="lax"/></xs:choice></xs:group>
      <xs:element name="a">
        <xs:complexType><xs:group ref="parts" maxOccurs="2"/><xs:attributeGroup ref="sized"/></xs:complexType>
      </xs:element>
    </xs:schema>
    XSD;
foreach (['<a size="1"><b>true</b><c xmlns="urn:c"/></a>', '<a size="0" x="1"><b>no</b></a>', "<a><b>1</b><b>1</b>\n<b>1</b></a>"] as $instance) {
    $document->loadXML($instance);
    attempt(fn () => [$document->schemaValidateSource($schema), $problems()]);
}

$page = new DOMDocument();
$page->loadHTML('<meta charset="utf-8"><title>T</title><p id=x>café<br><a href="/a?b&amp;c">link</a><ul><li>one<li>two</ul><script>a<b</script>');
attempt(fn () => [$page->getElementById("x")->textContent, $page->getElementsByTagName("li")->length, $page->saveHTML($page->documentElement)]);

$parser = xml_parser_create();
xml_set_element_handler($parser, fn ($parser, $name, $attributes) => print("<$name " . json_encode($attributes) . ">"), fn ($parser, $name) => print("</$name>"));
xml_set_character_data_handler($parser, fn ($parser, $text) => print($text));
foreach (str_split('<a x="1>2">é &amp; <b/><![CDATA[>]]></a>', 3) as $piece) {
    xml_parse($parser, $piece);
}
echo " ", xml_parse($parser, "", true), "\n";

$writer = XMLWriter::toMemory();
$writer->setIndent(true);
$writer->startElementNs("p", "list", "urn:p");
$writer->writeAttribute("say", "\"<hi>\"\n");
$writer->writeElement("item", "1 < 2");
$writer->writeElement("empty");
$writer->endDocument();
echo $written = $writer->outputMemory();
for ($reader = XMLReader::XML($written); $reader->read();) {
    echo "$reader->depth:$reader->nodeType:$reader->name", $reader->isEmptyElement ? "/ " : " ";
}
