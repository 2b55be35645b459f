<?php
// Compiled code converts between strings and numbers for a declared type, unless the caller has strict_types.

class Row
{
    public int $id;
    public ?string $label = null;
    public float $price;
    public int|float $amount;
}

function hydrate($id, $label, $price)
{
    $row = new Row();
    $row->id = $id;
    $row->label = $label;
    $row->amount = $row->price = $price;
    $row->amount = $price;
    return $row;
}

function describe(int $id, string $label, float $price)
{
    return [$id, $label, $price];
}

function label_of($id): string
{
    return $id;
}

function id_of($label): int
{
    return $label;
}

$strictly = eval('declare(strict_types=1); return fn($id) => describe($id, "label", 1.0);');
for ($i = 0; $i < 500; $i++) {
    $last = [hydrate("$i", $i, $i % 2 ? "$i.5" : "$i"), describe("$i", $i, '1e3'), id_of(label_of($i))];
    $last[] = array_map(describe(...), [" $i"], [$i], ['2']);
}
var_export($last);

foreach (['7.0', '7.5', '7 apples', '', '99999999999999999999'] as $id) {
    foreach ([fn() => hydrate($id, 1, '1')->id, fn() => describe($id, 1, '1')[0], fn() => $strictly($id)] as $attempt) {
        try {
            echo "\n", @$attempt();
        } catch (TypeError $error) {
            echo strtok($error->getMessage(), ',');
        }
    }
}
