<?php
class Temperature {
    public float $celsius = 0 { set { if ($value < -273) throw new RangeException('too cold'); $this->celsius = $value; } }
    public float $kelvin { get => $this->celsius + 273; set { $this->celsius = $value - 273; } }
    public private(set) string $label = '' { set => strtoupper($value); }
    public function rename($label) { $this->label = $label; }
}
$reading = new Temperature;
$outcomes = [];
for ($i = 0; $i < 400; $i++) {
    try {
        $reading->rename("t$i");
        $reading->kelvin = $i % 7 == 6 ? -1 : ($i % 5 ? $i : "$i");
        $kept = $reading->kelvin = 1;
        if ($i % 3 == 0) $reading->label = 'outside';
        if ($i % 11 == 0) $reading->celsius = 'warm';
        $outcome = "$reading->celsius $kept";
    } catch (Throwable $error) {
        $outcome = get_class($error);
    }
    $outcomes[$outcome] = ($outcomes[$outcome] ?? 0) + 1;
}
echo json_encode($outcomes), $reading->label, "\n";
