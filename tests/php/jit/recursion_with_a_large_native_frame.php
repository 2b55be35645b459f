<?php
// Many statements over few variables make a translation whose native frame is far larger than its PHP frame.

eval('function heavy($n, $a) { $s = 0; ' . str_repeat('$s += $a[3] ^ ($n + 7); ', 100) . '
    return $n === 0 ? $s : $s + heavy($n - 1, $a); }');
for ($i = 0; $i < 10; $i++) $shallow = heavy(150, [1, 2, 3, 4]);
echo $shallow, ' ', heavy(10000, [1, 2, 3, 4]), "\n";
