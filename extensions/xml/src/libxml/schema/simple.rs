//! Checking text against a simple type.

use regex_lite::Regex;

use super::{MAX_REFERENCES, Schema, Type, child, kind_of};
use crate::libxml::parser::is_name;
use crate::libxml::tree::Node;

/// libxml2's number for an error, and its words.
type Checked = Result<(), (i64, String)>;

const DATE: &str = r"-?\d{4,}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])";
const TIME: &str = r"([01]\d|2[0-4]):[0-5]\d:[0-5]\d(\.\d+)?";
const ZONE: &str = r"(Z|[+-]\d\d:\d\d)?";
const DECIMAL: &str = r"[+-]?(\d+\.?\d*|\.\d+)";

/// A pattern that uses what the library lacks, such as most of Unicode's categories, lets any text pass.
fn fits(pattern: &str, text: &str) -> bool {
    let pattern =
        pattern.replace(r"\i", "[A-Za-z_:]").replace(r"\c", "[-.0-9A-Za-z_:]").replace(r"\$", "$").replace('$', r"\$");
    Regex::new(&format!("^(?:{pattern})$")).ok().is_none_or(|pattern| pattern.is_match(text))
}

fn is_built_in(name: &str, text: &str) -> bool {
    let within = |least: i128, most: i128| text.parse::<i128>().is_ok_and(|int| (least..=most).contains(&int));
    let signed = |bits: u32| within(-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
    let unsigned = |bits: u32| within(0, (1 << bits) - 1);
    match name {
        "boolean" => matches!(text, "true" | "false" | "1" | "0"),
        "integer" => within(i128::MIN, i128::MAX),
        "long" => signed(64),
        "int" => signed(32),
        "short" => signed(16),
        "byte" => signed(8),
        "unsignedLong" => unsigned(64),
        "unsignedInt" => unsigned(32),
        "unsignedShort" => unsigned(16),
        "unsignedByte" => unsigned(8),
        "nonNegativeInteger" => within(0, i128::MAX),
        "positiveInteger" => within(1, i128::MAX),
        "nonPositiveInteger" => within(i128::MIN, 0),
        "negativeInteger" => within(i128::MIN, -1),
        "decimal" => fits(DECIMAL, text),
        "float" | "double" => fits(&format!(r"{DECIMAL}([eE][+-]?\d+)?|-?INF|NaN"), text),
        "date" => fits(&[DATE, ZONE].concat(), text),
        "time" => fits(&[TIME, ZONE].concat(), text),
        "dateTime" => fits(&[DATE, "T", TIME, ZONE].concat(), text),
        "gYear" => fits(&[r"-?\d{4,}", ZONE].concat(), text),
        "duration" => fits(r"-?P(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?", text),
        "hexBinary" => fits("([0-9a-fA-F]{2})*", text),
        "language" => fits("[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*", text),
        "Name" | "QName" => is_name(text),
        "NCName" | "ID" | "IDREF" => is_name(text) && !text.contains(':'),
        "NMTOKEN" => !text.is_empty() && is_name(&format!("_{text}")),
        _ => true,
    }
}

fn check_facets(restriction: &Node, text: &str, length: usize) -> Checked {
    let values = |kind: &str| {
        restriction.elements().filter(|it| kind_of(it) == kind).filter_map(|it| it.get("value")).collect::<Vec<_>>()
    };
    let (choices, patterns) = (values("enumeration"), values("pattern"));
    if !choices.is_empty() && !choices.iter().any(|choice| choice == text) {
        return Err((
            1840,
            format!(
                "[facet 'enumeration'] The value '{text}' is not an element of the set {{'{}'}}.",
                choices.join("', '")
            ),
        ));
    }
    if !patterns.is_empty() && !patterns.iter().any(|pattern| fits(pattern, text)) {
        return Err((
            1839,
            format!("[facet 'pattern'] The value '{text}' is not accepted by the pattern '{}'.", patterns[0]),
        ));
    }
    for (kind, limit) in restriction.elements().filter_map(|facet| Some((kind_of(&facet), facet.get("value")?))) {
        let by_value = text
            .parse::<f64>()
            .ok()
            .zip(limit.parse::<f64>().ok())
            .map_or(text.cmp(&limit), |(value, limit)| value.total_cmp(&limit));
        let by = |count: usize| count.cmp(&limit.parse().unwrap_or(count));
        let (holds, code, words) = match &*kind {
            "length" => (by(length).is_eq(), 1830, "differs from the allowed length of"),
            "minLength" => (by(length).is_ge(), 1831, "underruns the allowed minimum length of"),
            "maxLength" => (by(length).is_le(), 1832, "exceeds the allowed maximum length of"),
            "minInclusive" => (by_value.is_ge(), 1833, "is less than the minimum value allowed"),
            "maxInclusive" => (by_value.is_le(), 1834, "is greater than the maximum value allowed"),
            "minExclusive" => (by_value.is_gt(), 1835, "must be greater than"),
            "maxExclusive" => (by_value.is_lt(), 1836, "must be less than"),
            "totalDigits" => (
                by(text.trim_start_matches(['+', '-', '0']).matches(char::is_numeric).count()).is_le(),
                1837,
                "has more digits than",
            ),
            "fractionDigits" => (
                by(text.split_once('.').map_or(0, |it| it.1.trim_end_matches('0').len())).is_le(),
                1838,
                "has more fractional digits than",
            ),
            _ => continue,
        };
        if !holds {
            return Err((code, format!("[facet '{kind}'] The value '{text}' {words} '{limit}'.")));
        }
    }
    Ok(())
}

impl Schema {
    /// What a type is in the end derived from: a built-in's name, `list` or `union`.
    fn primitive(&self, of: &Type, depth: usize) -> String {
        match of {
            Type::BuiltIn(name) => name.clone(),
            Type::Defined(definition) => match child(definition, &["restriction", "list", "union"]) {
                Some(inside) if kind_of(&inside) == "restriction" && depth < MAX_REFERENCES => {
                    self.primitive(&self.type_of(&inside, "base"), depth + 1)
                }
                inside => inside.map_or("string".into(), |inside| kind_of(&inside)),
            },
        }
    }

    fn check_text(&self, of: &Type, raw: &str, depth: usize) -> Checked {
        let primitive = self.primitive(of, 0);
        let collapsed = raw.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let text = if matches!(&*primitive, "string" | "normalizedString" | "anyType") { raw } else { &collapsed };
        let definition = match of {
            Type::BuiltIn(name) if is_built_in(name, text) => return Ok(()),
            Type::BuiltIn(name) => {
                return Err((1824, format!("'{text}' is not a valid value of the atomic type 'xs:{name}'.")));
            }
            Type::Defined(definition) => definition,
        };
        let Some(inside) = child(definition, &["restriction", "list", "union"]).filter(|_| depth < MAX_REFERENCES)
        else {
            return check_facets(definition, text, text.chars().count());
        };
        match &*kind_of(&inside) {
            "list" => text
                .split_whitespace()
                .try_for_each(|item| self.check_text(&self.type_of(&inside, "itemType"), item, depth + 1)),
            "union" => {
                let named = inside.get("memberTypes").unwrap_or_default();
                let named = named.split_whitespace().map(|spelled| self.named_type(spelled, &inside));
                let mut members =
                    named.chain(inside.elements().filter(|it| kind_of(it) == "simpleType").map(Type::Defined));
                let is_member = members.any(|member| self.check_text(&member, raw, depth + 1).is_ok());
                let name = definition
                    .get("name")
                    .map(|name| format!("union type '{name}'"))
                    .unwrap_or("local union type".into());
                if is_member { Ok(()) } else { Err((1826, format!("'{text}' is not a valid value of the {name}."))) }
            }
            _ => {
                self.check_text(&self.type_of(&inside, "base"), raw, depth + 1)?;
                check_facets(
                    &inside,
                    text,
                    if primitive == "list" { text.split_whitespace().count() } else { text.chars().count() },
                )
            }
        }
    }

    /// Checks the text of an element or an attribute with this declaration.
    pub(super) fn check_value(&self, declaration: &Node, of: &Type, text: &str) -> Checked {
        match declaration.get("fixed") {
            Some(fixed) if fixed != text.trim() && !text.is_empty() => {
                Err((1874, format!("The value '{text}' does not match the fixed value constraint '{fixed}'.")))
            }
            _ => self.check_text(of, text, 0),
        }
    }
}
