<?php
var_dump(stream_set_blocking(STDIN, false), stream_set_blocking(STDIN, true));
// This needs a process of its own.
