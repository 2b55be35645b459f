<?php
// Reading and writing share one position, whatever has been buffered.

foreach ([tmpfile(), fopen("php://memory", "w+")] as $stream) {
    fputcsv($stream, ["a b", 'say "hi"', "two\nlines"], escape: "");
    fwrite($stream, "second\nthird");
    rewind($stream);
    echo json_encode(fgetcsv($stream, escape: "")), " ", ftell($stream), "\n";
    fwrite($stream, "SEC");
    echo json_encode([fgets($stream), feof($stream), stream_get_contents($stream), feof($stream)]), "\n";
}
