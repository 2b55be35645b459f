<?php
// The short cuts for valid or simple text, beside the cases that they must leave alone.
foreach (['', 'QQ==', 'QQ', 'QR==', "QU\nJD", 'QUJD=', 'Q', '====', 'QUJD*RA=='] as $text) {
    echo json_encode([base64_decode($text), base64_decode($text, true)]), ' ';
}
echo base64_decode(base64_encode(str_repeat("\xfb\xff\x00", 99))) === str_repeat("\xfb\xff\x00", 99) ? "same\n" : "differs\n";

$text = 'Héllo wörld, hELLO Kelvin ſo';
foreach (['llo', 'hello', 'ö', 'Ö', 'kelvin', 'so', '', 'none'] as $needle) {
    foreach ([0, 3, 28, -12] as $offset) {
        $found = [mb_strpos($text, $needle, $offset), mb_stripos($text, $needle, $offset), mb_strripos('Héllo wörld, hELLO again, ok', $needle, $offset)];
        echo json_encode([...$found, strripos($text, $needle, $offset), strrpos($text, $needle[0] ?? '', $offset)]);
    }
    echo "\n";
}
try { mb_strpos($text, 'x', 29); } catch (ValueError $error) { echo $error->getMessage(), "\n"; }

$long = str_repeat('é日😀', 100);
foreach ([[0, 4], [1, 1], [3, 7], [-5, 3], [899, 9], [900, 1]] as [$start, $length]) {
    echo mb_strcut($long, $start, $length), '|', bin2hex(mb_strcut("\x80\x80a\xe6\x97\xff", $start, $length)), ' ';
}
echo mb_strimwidth($long, 2, 9, '…'), ' ', mb_strimwidth($long, 297, 5, '…'), ' ', mb_strimwidth('😀😀😀', 0, 6, '.'), "\n";
echo (int) mb_check_encoding($long), (int) mb_check_encoding($long), (int) preg_match('/😀$/u', $long);
$long .= "\xff";
echo (int) mb_check_encoding($long), json_encode(preg_match('/😀/u', $long)), "\n";

echo strtr('10 100 -1 01 ab', [10 => 'ten', 100 => 'hundred', -1 => 'minus', '01' => 'text', 'a' => 'b', 'ab' => 'c']), ' ';
echo substr_count("a\nb\n\nc", "\n", 2), ' ';
echo strip_tags("a > b <p title='x>y' id=\"z\">t\0u</p><!-- c --><b>kept</b> < c <?php echo '?>'; ?>d", '<b>'), "\n";
