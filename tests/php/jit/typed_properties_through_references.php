<?php
// A value of the old one's type can go straight into a typed property's reference. Any other is checked or converted.

class Account
{
    public int $count = 0;
    public string $name = '';
    public array $log = [];
    public false|int $limit = false;
    public ?Account $parent = null;
}

function assign(&$target, $value)
{
    $target = $value;
}

function update(Account $account, &$count, &$name, $i)
{
    $count++;
    $account->count++;
    $account->count += 2;
    $name .= $i % 10;
    $account->name = substr($account->name, -3);
    $account->log = [$i];
}

$account = new Account();
$log = &$account->log;
for ($i = 0; $i < 500; $i++) {
    update($account, $account->count, $account->name, $i);
    assign($account->count, $account->count + 1);
    assign($account->limit, false);
    assign($account->parent, $account);
}
echo $account->count, ' ', $account->name, ' ', $account->log[0], "\n";

$attempts = [['count', '12'], ['count', 'text'], ['name', 7], ['log', 1], ['limit', true], ['parent', new stdClass()]];
foreach ($attempts as [$property, $value]) {
    try {
        assign($account->$property, $value);
        var_dump($account->$property);
    } catch (TypeError $error) {
        echo $error->getMessage(), "\n";
    }
}

$account->count = PHP_INT_MAX;
try {
    update($account, $account->count, $account->name, 0);
} catch (TypeError $error) {
    echo $error->getMessage(), "\n";
}
