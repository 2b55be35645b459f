<?php
// The tokenizer keeps every byte, through strings with parts.

$source = <<<'PHP'
    a<?php namespace A\B; /** doc */ #[X] enum E {} $a?->class = (int) 0x1F + 1_0.5e3 & $b; // c ?>
    <?= "x $a[0] {$b->c} ${d} $e->f" . <<<TEXT
      y $z
      TEXT; yield from \g();
    PHP;
foreach (token_get_all($source) as $token) {
    echo is_array($token) ? token_name($token[0]) . " " . json_encode($token[1]) . " $token[2]" : $token, "\n";
}
