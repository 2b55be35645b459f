<?php

class finfo
{
}
