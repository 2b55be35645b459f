<?php
// PHPUnit runs a test class with data providers, mocks, an expected exception and one failure.

error_reporting(E_ALL & ~E_DEPRECATED);
set_include_path(getenv('PHP_LIBS') ?: '/usr/share/php');
require 'PHPUnit/Autoload.php';
require '_CartTest.php';

$report = new PHPUnit\Framework\TestSuite(CartTest::class)->run();
printf("%d tests, %d errors, %d failures\n", $report->count(), $report->errorCount(), $report->failureCount());
foreach ($report->failures() as $failure) {
    echo $failure->getTestName(), "\n", $failure->getExceptionAsString();
}
