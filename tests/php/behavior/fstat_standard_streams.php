<?php
foreach ([STDIN, STDOUT, STDERR, fopen('php://stdout', 'w')] as $stream) var_dump(isset(fstat($stream)['mode']));
// This needs a process of its own.
