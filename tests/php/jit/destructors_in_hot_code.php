<?php
// Compiled code runs destructors without leaving, at the same points as the interpreter does.

class Noisy
{
    public static string $log = "";

    public function __construct(public int $n) {}

    public function __destruct()
    {
        self::$log = md5(self::$log . "-$this->n@" . (debug_backtrace()[0]["line"] ?? 0));
        $GLOBALS["total"] = $this->n % 1000 ? $GLOBALS["total"] + 1 : $GLOBALS["total"] + 0.5;
        if ($this->n % 777 === 776) {
            throw new Exception("from $this->n");
        }
    }
}

function churn(int $count): void
{
    $list = [];
    for ($i = 0; $i < $count; $i++) {
        try {
            $held = new Noisy($i);
            Noisy::$log .= "a";
            $list[0] = "before $i" . count([$i, $list[1] = new Noisy(-$i)]);
        } catch (Exception $thrown) {
            Noisy::$log .= $thrown->getMessage() . $list[0];
        }
    }
}

$total = 0;
churn(30000);
echo Noisy::$log, " $total\n";

for ($i = 0; $i < 30000; $i++) {
    try {
        $held = new Noisy($i);
        $total += 2;
    } catch (Exception) {
        $total++;
    }
}
echo Noisy::$log, " $total\n";
