<?php

namespace Howdah;

function include_file($path)
{
    include_once $path;
}
