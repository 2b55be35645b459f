<?php

final class HashContext
{
    private function __construct() {}
}
