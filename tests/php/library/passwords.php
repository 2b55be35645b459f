<?php
// bcrypt gives PHP's hashes.

echo crypt("secret", '$2y$04$abcdefghijklmnopqrstuv'), " ", crypt("secret", '$2y$03$short'), "\n";
$hash = password_hash("secret", PASSWORD_DEFAULT, ["cost" => 4]);
echo json_encode([password_verify("secret", $hash), password_verify("other", $hash), password_get_info($hash)]), "\n";
