<?php // This needs a process of its own.
require __DIR__ . "/_attempt.php";

$text = str_repeat("squeeze me ", 500);
attempt(fn () => [gzdecode(gzencode($text)) === $text, zlib_decode(gzdeflate($text)) === $text, @gzinflate("junk"), @gzuncompress(gzcompress($text), 10)]);
$path = tempnam(sys_get_temp_dir(), "howdah");
file_put_contents("compress.zlib://$path", "first\nsecond\n");
file_put_contents($path, gzencode("another member\n"), FILE_APPEND);
attempt(fn () => gzfile($path));

attempt(fn () => [bcadd("0.1", "-0.35", 1), bcmul("-1.25", "8.01", 3), bcdiv("1", "3", 20), bcpow("1.5", "-3", 5), bcmod("-7.5", "2", 1)]);
attempt(fn () => [bcsqrt("2", 15), bcpowmod("4", "1234567", "497"), bccomp("1.001", "1", 2), bcround("-2.5"), bcround("1250", -2, RoundingMode::HalfEven), bcfloor("-0.1")]);
attempt(fn () => bcdiv("1", "0"));

attempt(fn () => [bin2hex(iconv("UTF-8", "ISO-8859-15", "5 €")), iconv("UTF-8", "UTF-8//IGNORE", "a\xffb"), @iconv("UTF-8", "ASCII", "é"), iconv("UTF-8", "ASCII//TRANSLIT", "“5 €”")]);
attempt(fn () => [iconv_strlen("größe"), iconv_substr("größe", 2, 2), iconv_mime_decode("=?ISO-8859-1?Q?gr=F6=DFe?= =?UTF-8?B?w6k=?= end")]);
attempt(fn () => [bin2hex(Normalizer::normalize("é", Normalizer::FORM_D)), normalizer_is_normalized("e\u{301}")]);

$png = base64_decode("iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAIAAAASFvFNAAAAC0lEQVR4nGNgwAQAABQAAX3+Hu4AAAAASUVORK5CYII=");
attempt(fn () => getimagesizefromstring($png));
foreach ([$png, "%PDF-1.4\n\0", "plain words\n", "<?php echo 1;", '{"a": 1}', "<!DOCTYPE html><p>é", "", gzencode("x")] as $contents) {
    echo new finfo(FILEINFO_MIME)->buffer($contents), "\n";
}

foreach (["cbc", "ctr", "cfb", "ofb", "ecb", "gcm"] as $mode) {
    $iv = substr("0123456789abcdef", 0, openssl_cipher_iv_length("aes-256-$mode"));
    $sealed = openssl_encrypt("a secret of some length", "AES-256-$mode", "key", 0, $iv, $tag);
    attempt(fn () => [$sealed, bin2hex($tag ?? ""), openssl_decrypt($sealed, "aes-256-$mode", "key", 0, $iv, $tag)]);
}
attempt(fn () => openssl_decrypt($sealed, "aes-256-gcm", "key", 0, $iv, strrev($tag)));
$pem = "file://" . __DIR__ . "/localhost.pem";
openssl_sign("signed", $signature, $pem, OPENSSL_ALGO_SHA256);
attempt(fn () => [md5($signature), openssl_verify("signed", $signature, $pem, "sha256"), openssl_verify("forged", $signature, $pem, "sha256")]);
attempt(fn () => [openssl_x509_parse($pem)["subject"], openssl_x509_fingerprint($pem), openssl_pkey_get_details(openssl_pkey_get_public($pem))["bits"]]);
$key = openssl_pkey_new(["private_key_type" => OPENSSL_KEYTYPE_EC, "curve_name" => "prime256v1"]);
openssl_sign("signed", $signature, $key, "sha256");
attempt(fn () => openssl_verify("signed", $signature, openssl_pkey_get_details($key)["key"], "sha256"));

// An archive with a stub, two files, and a signature.
$files = ["bin/main.php" => '<?php require __DIR__ . "/../lib.php"; echo greet(), basename(Phar::running()) === basename($argv[0]) ? "!" : "?";', "lib.php" => '<?php function greet() { return "from inside"; }'];
$manifest = pack("Vn", count($files), 0x1100) . pack("VVV", 0x10000, 0, 0);
foreach ($files as $name => $code) {
    $manifest .= pack("V", strlen($name)) . $name . pack("V6", strlen($code), 0, strlen(gzdeflate($code)), crc32($code), 0x1000 | 0644, 0);
}
$archive = '<?php Phar::mapPhar("tool.phar"); require "phar://tool.phar/bin/main.php"; __HALT_COMPILER(); ?>' . "\r\n";
$archive .= pack("V", strlen($manifest)) . $manifest . implode(array_map(gzdeflate(...), $files));
file_put_contents("$path.phar", $archive . sha1($archive, true) . pack("V", 2) . "GBMB");
attempt(fn () => shell_exec(PHP_BINARY . " -n $path.phar"));
attempt(fn () => [scandir("phar://$path.phar"), is_dir("phar://$path.phar/bin"), count(new Phar("$path.phar")), filesize("phar://$path.phar/lib.php")]);
unlink($path);
unlink("$path.phar");
