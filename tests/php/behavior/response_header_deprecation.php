<?php
// Only a read of the predefined variable is deprecated, and passing it is a read.
set_error_handler(function (int $level, string $message, string $file, int $line) {
    echo "line $line: $message\n";
});
eval('
    function tests() { return empty($http_response_header) || isset($http_response_header[0]); }
    function passes() { report($http_response_header); }
    function reads() { return $http_response_header[0]; }
    function owns() { $http_response_header = []; report($http_response_header); }
');
