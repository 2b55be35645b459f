//! Runs a shop's pricing rule, written in PHP by someone else, within limits.

use std::time::Duration;

use howdah::{Engine, Source};
use serde::{Deserialize, Serialize};

const RULE: &str = r#"<?php
function quote(array $items, string $country): array {
    $net = 0;
    foreach ($items as $item) {
        if ($item['quantity'] < 1) {
            throw new DomainException("There must be at least one {$item['name']}");
        }
        $net += $item['cents'] * $item['quantity'];
    }
    echo count($items), " items for $country\n";
    return ['net' => $net, 'tax' => intdiv($net * tax_percent($country), 100)];
}
"#;

#[derive(Serialize)]
struct Item {
    name: &'static str,
    cents: u32,
    quantity: u32,
}

#[derive(Deserialize)]
struct Quote {
    net: u64,
    tax: u64,
}

fn main() -> Result<(), howdah::Error> {
    let mut engine = Engine::builder().memory_limit(16 << 20).time_limit(Duration::from_millis(500)).build()?;
    engine.register("tax_percent", |(country,): (String,)| match &country[..] {
        "NL" => Ok(21),
        _ => Err(format!("No rate is known for {country}").into()),
    })?;
    engine.load(&Source::script("rule.php", RULE))?;

    let items = [Item { name: "saddle", cents: 12_000, quantity: 1 }, Item { name: "bell", cents: 250, quantity: 4 }];
    let quote: Quote = engine.call("quote", (&items, "NL"))?;
    print!("{}", String::from_utf8_lossy(&engine.take_output()));
    println!("{} cents, and {} in tax", quote.net, quote.tax);

    // Errors are values, and the engine goes on after them.
    if let Err(error) = engine.call::<Quote>("quote", ([Item { name: "canopy", cents: 900, quantity: 0 }], "NL")) {
        println!("{error}");
    }
    for code in ["while (true) {}", "str_repeat('x', 1 << 30);", "require 'rule.php';"] {
        if let Err(error) = engine.eval::<()>(code) {
            println!("{:?}: {}", error.kind(), error.message());
        }
    }
    Ok(())
}
