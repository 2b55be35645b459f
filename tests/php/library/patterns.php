<?php
// Empty matches, named groups and failures of regular expressions.

echo json_encode([preg_split('//u', "aé"), preg_split('/(,)\s*/', "a, b,c", 2, PREG_SPLIT_DELIM_CAPTURE)]), "\n";
echo json_encode([preg_split('/\d*/', "ab12c"), preg_replace('/x*/', "-", "axb"), preg_replace('/(a)(b)?/', '${1}1\\2$$', "ab a")]), "\n";
preg_match('/(?<word>\w+)(x)?( )/', "one two", $groups, PREG_OFFSET_CAPTURE | PREG_UNMATCHED_AS_NULL);
echo json_encode($groups), "\n";
var_dump(preg_match('/a/u', "\xff"), preg_last_error_msg(), preg_match('/(/', ""));
