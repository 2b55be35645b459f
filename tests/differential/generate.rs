//! Seeded PHP programs whose types change while they are hot. Every warning, exception and destructor goes
//! into the output.

use fastrand::Rng;

use super::grammar::choices;
use super::themes::{self, Theme};

/// Sets up the variables that the grammar uses, other than a function's parameters.
const START: &str = "$i1 = $r; $n0 = 1.5; $n1 = $r / 2; $s0 = 'abc'; $s1 = '5'; $m1 = null; $a1 = ['key' => 1, 0 => 2]; \
    $o1 = new Box(1); $c = pass(...); $method = 'bump'; $prop = 'any'; $d = (object) ['any' => 1, 'list' => []]; \
    $v = new Shelf; $g = echoes(); $h = short(1);";
/// The classes that a program in a namespace imports.
const CLASSES: &str = "Box, Loud, Hooked, Shelf, Masked, Guarded, Named, Bare, Lullaby, Alarm, Parts, Spares, Tools, Dial, Fiber, Throwable";

struct Generator<'r> {
    rng: &'r mut Rng,
    themes: Vec<&'static Theme>,
    /// How many functions the code may call.
    callable: u32,
    loops: u32,
}

impl Generator<'_> {
    fn expand(&mut self, rule: &str, depth: u32) -> String {
        match rule {
            "block" => return (0..self.rng.u32(1..3)).map(|_| self.expand("statement", depth) + "\n").collect(),
            "call" if self.callable == 0 => return self.expand("int", depth),
            "call" => {
                let call = format!("f{}($r, {{int}}, {{any}}, $a#, $o#)", self.rng.u32(..self.callable));
                return self.fill(&call, depth.min(1));
            }
            _ => {}
        }
        let is_statement = rule == "statement";
        if let Some(template) = self.themed_choice(rule, depth) {
            return self.fill(template, if is_statement { 1 } else { depth.saturating_sub(1) });
        }
        let is_leaf = depth == 0 || self.rng.u8(..3) < if is_statement { 2 } else { 1 };
        let template = self.rng.choice(choices(rule, is_leaf)).unwrap();
        self.fill(template, if is_statement && is_leaf { 2 } else { depth.saturating_sub(1) })
    }

    /// Now and then, one of the choices that the program's themes add to a rule.
    fn themed_choice(&mut self, rule: &str, depth: u32) -> Option<&'static str> {
        let added = self.themes.iter().flat_map(|theme| theme.choices).filter(|(name, _)| *name == rule);
        let added: Vec<&[&str]> = added.map(|(_, choices)| *choices).collect();
        let percent = match rule {
            "subject" | "change" => 100,
            "statement" => 45,
            _ if depth == 0 => 0,
            _ => 20,
        };
        if self.rng.u8(..100) >= percent {
            return None;
        }
        let choices = self.rng.choice(added)?;
        self.rng.choice(choices).copied()
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        self.loops += 1;
        let variable = format!("$k{}", self.loops);
        let template = template.split("@@").map(|part| part.replace('@', &variable)).collect::<Vec<_>>().join("@");
        let (mut text, mut rest) = (String::new(), template.as_str());
        while let Some(next) = rest.chars().next() {
            rest = &rest[1..];
            match (next, rest.split_once('}').filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_lowercase()))) {
                ('#', _) => text.push(self.rng.char('0'..='1')),
                ('{', Some((rule, after))) => {
                    text += &self.expand(rule, depth);
                    rest = after;
                }
                _ => text.push(next),
            }
        }
        text
    }

    fn body(&mut self) -> String {
        (0..self.rng.u32(2..6)).map(|_| self.expand("statement", 2) + "\n").collect()
    }

    fn of_themes(&self, part: fn(&Theme) -> &'static str) -> String {
        self.themes.iter().map(|&theme| part(theme)).collect()
    }
}

pub fn program(rng: &mut Rng) -> String {
    let themes: Vec<&Theme> = themes::ALL.into_iter().filter(|_| rng.u8(..6) == 0).collect();
    let mut generator = Generator { rng, themes, callable: 0, loops: 0 };
    let start = format!("{START} {}", generator.of_themes(|theme| theme.start));
    let mut code = String::new();
    for index in 0..generator.rng.u32(1..4) {
        let body = generator.body();
        let result = generator.expand("any", 1);
        code += &format!("function f{index}($r, $i0, $m0, $a0, $o0) {{\n{start}\n{body}return {result};\n}}\n");
        generator.callable += 1;
    }
    let main = format!(
        "$r = 0; $i0 = 3; $m0 = 1; $a0 = [4, 5, 6]; $o0 = new Box(2); {start}\n\
         for ($r = 0; $r < 40; $r++) {{\npause(); {}\n\
         try {{\n{}note(f{}($r, $i0, $m0 ?? 0, $a0, $o0));\n}} catch (Throwable $e) {{ report($e); }}\n\
         $a0 = array_slice((array) $a0, 0, 6); $e = null;\n\
         try {{ note([$i0, $i1, $n0, $n1, $s0, $s1, $a0, $a1, $o0]); }} catch (Throwable) {{}} echo \"\\n\";\n}}\n",
        generator.of_themes(|theme| theme.each_round),
        generator.body(),
        generator.callable - 1,
    );
    code += &if generator.rng.bool() { main } else { format!("function main() {{\n{main}}}\nmain();\n") };
    if generator.rng.u8(..8) == 0 {
        code += "exit(Box::$total === 0 ? 3 : 4);\n";
    }

    let prelude = include_str!("prelude.php").strip_prefix("<?php").unwrap();
    let declarations = generator.of_themes(|theme| theme.declarations);
    let is_namespaced = declarations.contains(themes::NAMESPACES.declarations);
    let opening = if is_namespaced { format!("namespace App {{ use {CLASSES};") } else { "namespace {".to_owned() };
    format!("<?php namespace {{{prelude}{declarations}\n}}\n{opening}\n{code}}}\n")
}
