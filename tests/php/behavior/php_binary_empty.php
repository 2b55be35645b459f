<?php
var_dump(PHP_BINARY !== '', is_executable(PHP_BINARY));
// This needs a process of its own.
