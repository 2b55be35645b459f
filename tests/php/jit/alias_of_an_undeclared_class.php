<?php
// Compiled code has answered `instanceof` for a name that no class had. Then an alias gives it one.

class Shape
{
}

$shape = new Shape();
$matches = 0;
for ($i = 0; $i < 300; $i++) {
    if ($i === 200) {
        class_alias(Shape::class, "Figure");
    }
    $matches += (int) ($shape instanceof Figure);
}
echo $matches, "\n";
