<?php

// The functions of `xmlwriter`, each of which stands for a method.

function xmlwriter_flush(XMLWriter $writer, bool $empty = true): string|int
{
    return $writer->flush($empty);
}

function xmlwriter_output_memory(XMLWriter $writer, bool $flush = true): string
{
    return $writer->outputMemory($flush);
}

function xmlwriter_set_indent(XMLWriter $writer, bool $enable): bool
{
    return $writer->setIndent($enable);
}

function xmlwriter_set_indent_string(XMLWriter $writer, string $indentation): bool
{
    return $writer->setIndentString($indentation);
}

function xmlwriter_write_raw(XMLWriter $writer, string $content): bool
{
    return $writer->writeRaw($content);
}

function xmlwriter_text(XMLWriter $writer, string $content): bool
{
    return $writer->text($content);
}

function xmlwriter_start_document(XMLWriter $writer, ?string $version = "1.0", ?string $encoding = null, ?string $standalone = null): bool
{
    return $writer->startDocument($version, $encoding, $standalone);
}

function xmlwriter_end_document(XMLWriter $writer): bool
{
    return $writer->endDocument();
}

function xmlwriter_start_element(XMLWriter $writer, string $name): bool
{
    return $writer->startElement($name);
}

function xmlwriter_start_element_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace): bool
{
    return $writer->startElementNs($prefix, $name, $namespace);
}

function xmlwriter_end_element(XMLWriter $writer): bool
{
    return $writer->endElement();
}

function xmlwriter_full_end_element(XMLWriter $writer): bool
{
    return $writer->fullEndElement();
}

function xmlwriter_write_element(XMLWriter $writer, string $name, ?string $content = null): bool
{
    return $writer->writeElement($name, $content);
}

function xmlwriter_write_element_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace, ?string $content = null): bool
{
    return $writer->writeElementNs($prefix, $name, $namespace, $content);
}

function xmlwriter_start_attribute(XMLWriter $writer, string $name): bool
{
    return $writer->startAttribute($name);
}

function xmlwriter_start_attribute_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace): bool
{
    return $writer->startAttributeNs($prefix, $name, $namespace);
}

function xmlwriter_end_attribute(XMLWriter $writer): bool
{
    return $writer->endAttribute();
}

function xmlwriter_write_attribute(XMLWriter $writer, string $name, string $value): bool
{
    return $writer->writeAttribute($name, $value);
}

function xmlwriter_write_attribute_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace, string $value): bool
{
    return $writer->writeAttributeNs($prefix, $name, $namespace, $value);
}

function xmlwriter_start_comment(XMLWriter $writer): bool
{
    return $writer->startComment();
}

function xmlwriter_end_comment(XMLWriter $writer): bool
{
    return $writer->endComment();
}

function xmlwriter_write_comment(XMLWriter $writer, string $content): bool
{
    return $writer->writeComment($content);
}

function xmlwriter_start_pi(XMLWriter $writer, string $target): bool
{
    return $writer->startPi($target);
}

function xmlwriter_end_pi(XMLWriter $writer): bool
{
    return $writer->endPi();
}

function xmlwriter_write_pi(XMLWriter $writer, string $target, string $content): bool
{
    return $writer->writePi($target, $content);
}

function xmlwriter_start_cdata(XMLWriter $writer): bool
{
    return $writer->startCdata();
}

function xmlwriter_end_cdata(XMLWriter $writer): bool
{
    return $writer->endCdata();
}

function xmlwriter_write_cdata(XMLWriter $writer, string $content): bool
{
    return $writer->writeCdata($content);
}

function xmlwriter_start_dtd(XMLWriter $writer, string $qualifiedName, ?string $publicId = null, ?string $systemId = null): bool
{
    return $writer->startDtd($qualifiedName, $publicId, $systemId);
}

function xmlwriter_end_dtd(XMLWriter $writer): bool
{
    return $writer->endDtd();
}

function xmlwriter_write_dtd(XMLWriter $writer, string $name, ?string $publicId = null, ?string $systemId = null, ?string $content = null): bool
{
    return $writer->writeDtd($name, $publicId, $systemId, $content);
}

function xmlwriter_start_dtd_element(XMLWriter $writer, string $qualifiedName): bool
{
    return $writer->startDtdElement($qualifiedName);
}

function xmlwriter_end_dtd_element(XMLWriter $writer): bool
{
    return $writer->endDtdElement();
}

function xmlwriter_write_dtd_element(XMLWriter $writer, string $name, string $content): bool
{
    return $writer->writeDtdElement($name, $content);
}

function xmlwriter_start_dtd_attlist(XMLWriter $writer, string $name): bool
{
    return $writer->startDtdAttlist($name);
}

function xmlwriter_end_dtd_attlist(XMLWriter $writer): bool
{
    return $writer->endDtdAttlist();
}

function xmlwriter_write_dtd_attlist(XMLWriter $writer, string $name, string $content): bool
{
    return $writer->writeDtdAttlist($name, $content);
}

function xmlwriter_start_dtd_entity(XMLWriter $writer, string $name, bool $isParam): bool
{
    return $writer->startDtdEntity($name, $isParam);
}

function xmlwriter_end_dtd_entity(XMLWriter $writer): bool
{
    return $writer->endDtdEntity();
}

function xmlwriter_write_dtd_entity(XMLWriter $writer, string $name, string $content, bool $isParam = false, ?string $publicId = null, ?string $systemId = null, ?string $notationData = null): bool
{
    return $writer->writeDtdEntity($name, $content, $isParam, $publicId, $systemId, $notationData);
}

function xmlwriter_open_memory(): XMLWriter|false
{
    return XMLWriter::toMemory();
}

function xmlwriter_open_uri(string $uri): XMLWriter|false
{
    $stream = @fopen($uri === "" ? throw new ValueError('xmlwriter_open_uri(): Argument #1 ($uri) must not be empty') : $uri, "wb");
    $stream || Howdah\raise(E_WARNING, "xmlwriter_open_uri(): Unable to resolve file path");
    return $stream ? XMLWriter::toStream($stream) : false;
}
