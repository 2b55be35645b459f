<?php

class RequestParseBodyException extends Exception {}
