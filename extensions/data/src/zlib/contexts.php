<?php

final class DeflateContext
{
    public function __construct()
    {
        throw new Error("Cannot directly construct DeflateContext, use deflate_init() instead");
    }
}

final class InflateContext
{
    public function __construct()
    {
        throw new Error("Cannot directly construct InflateContext, use inflate_init() instead");
    }
}
