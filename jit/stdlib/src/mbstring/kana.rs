//! Japanese text between full and half width, and between hiragana and katakana.

use super::encoding::Encoding;
use crate::common::*;

const FIRST_NARROW: u32 = 0xff61;
const VOICED_MARK: u32 = 0xff9e;
const SEMI_VOICED_MARK: u32 = 0xff9f;
/// How far each katakana is from its hiragana, and each full-width form from its ASCII.
const TO_KATAKANA: u32 = 0x60;
const TO_WIDE: u32 = 0xfee0;

/// The full-width form of each half-width one, from [`FIRST_NARROW`] on.
const WIDE_KANA: &str = "。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノ\
    ハヒフヘホマミムメモヤユヨラリルレロワン゛゜";

const FLAGS: &[u8] = b"ARNSKHMCarnskhmcV";
/// The pairs of flags that contradict each other, besides a letter in both cases.
const CONFLICTS: [&[u8; 2]; 9] = [b"Ar", b"An", b"Ra", b"Na", b"HK", b"hC", b"hc", b"kC", b"kc"];

fn widened(narrow: u32) -> Option<u32> {
    WIDE_KANA.chars().nth(narrow.checked_sub(FIRST_NARROW)? as usize).map(u32::from)
}

/// The one katakana that a half-width one and a mark make.
fn joined(narrow: u32, mark: u32) -> Option<u32> {
    let wide = widened(narrow)?;
    match (char::from_u32(narrow)?, mark) {
        ('ｶ'..='ﾄ' | 'ﾊ'..='ﾎ', VOICED_MARK) => Some(wide + 1),
        ('ﾊ'..='ﾎ', SEMI_VOICED_MARK) => Some(wide + 2),
        ('ｳ', VOICED_MARK) => Some('ヴ'.into()),
        _ => None,
    }
}

/// A katakana or a sign in half width, with any mark that it needs.
fn narrowed(wide: u32) -> Option<(u32, Option<u32>)> {
    let wide = match char::from_u32(wide)? {
        'ヮ' => 'ワ'.into(),
        'ヰ' => 'イ'.into(),
        'ヱ' => 'エ'.into(),
        _ => wide,
    };
    if let Some(at) = WIDE_KANA.chars().position(|char| u32::from(char) == wide) {
        return Some((FIRST_NARROW + at as u32, None));
    }
    let mut pairs = (FIRST_NARROW..VOICED_MARK).flat_map(|narrow| [(narrow, VOICED_MARK), (narrow, SEMI_VOICED_MARK)]);
    pairs.find(|&(narrow, mark)| joined(narrow, mark) == Some(wide)).map(|(narrow, mark)| (narrow, Some(mark)))
}

/// What a flag makes of a character, where that is one character whatever follows.
fn simple_change(flag: u8, code: u32) -> Option<u32> {
    let is_of_kind = |ascii: u32| {
        u8::try_from(ascii).is_ok_and(|byte| match flag.to_ascii_lowercase() {
            b'a' => byte.is_ascii_graphic() && !b"\"'\\~".contains(&byte),
            b'r' => byte.is_ascii_alphabetic(),
            _ => byte.is_ascii_digit(),
        })
    };
    Some(match (flag, char::from_u32(code)?) {
        (b'A' | b'R' | b'N', _) if is_of_kind(code) => code + TO_WIDE,
        (b'a' | b'r' | b'n', _) if is_of_kind(code.wrapping_sub(TO_WIDE)) => code - TO_WIDE,
        (b'C', 'ぁ'..='ん' | 'ゝ' | 'ゞ') => code + TO_KATAKANA,
        (b'c', 'ァ'..='ン' | 'ヽ' | 'ヾ') => code - TO_KATAKANA,
        (b'a', '−') => '-'.into(),
        (b'S', ' ') => '\u{3000}'.into(),
        (b's', '\u{3000}') => ' '.into(),
        (b'M', '"') => '”'.into(),
        (b'M', '\'') => '’'.into(),
        (b'M', '\\' | '¥') => '￥'.into(),
        (b'M', '~' | '‾') => '￣'.into(),
        (b'm', '“' | '”') => '"'.into(),
        (b'm', '‘' | '’') => '\''.into(),
        (b'm', '＼' | '￥') => '\\'.into(),
        (b'm', '‾' | '￣') => '~'.into(),
        _ => return None,
    })
}

pub fn converted(mut codes: &[u32], flags: &[u8]) -> Vec<u32> {
    let has = |flag| flags.contains(&flag);
    let mut result = Vec::with_capacity(codes.len());
    while let Some(&code) = codes.split_off_first() {
        let narrow = match char::from_u32(code) {
            Some('ァ'..='ヴ') if has(b'k') => narrowed(code),
            Some('ぁ'..='ん') if has(b'h') => narrowed(code + TO_KATAKANA),
            Some('。' | '「' | '」' | '、' | '・' | 'ー' | '゛' | '゜') if has(b'k') || has(b'h') => {
                narrowed(code)
            }
            _ => None,
        };
        if let Some((narrow, mark)) = narrow {
            result.push(narrow);
            result.extend(mark);
        } else if let Some(wide) = widened(code).filter(|_| has(b'K') || has(b'H')) {
            let voiced = codes.first().filter(|_| has(b'V')).and_then(|&mark| joined(code, mark));
            let voiced = voiced.filter(|&voiced| has(b'K') || voiced != 'ヴ'.into());
            codes = &codes[usize::from(voiced.is_some())..];
            let wide = voiced.unwrap_or(wide);
            result.push(simple_change(b'c', wide).filter(|_| has(b'H')).unwrap_or(wide));
        } else {
            result.push(flags.iter().find_map(|&flag| simple_change(flag, code)).unwrap_or(code));
        }
    }
    result
}

#[builtin]
fn mb_convert_kana(
    vm: &mut Vm,
    string: &[u8],
    #[default("KV")] mode: &[u8],
    encoding: Option<&[u8]>,
) -> Result<Vec<u8>> {
    if let Some(&flag) = mode.iter().find(|flag| !FLAGS.contains(flag)) {
        return Err(vm.invalid(2, format!("contains invalid flag: '{}'", char::from(flag))));
    }
    let flags: Vec<u8> = FLAGS.iter().copied().filter(|flag| mode.contains(flag)).collect();
    let in_both_cases = b"ARNSKHMC".map(|flag| [flag, flag.to_ascii_lowercase()]);
    if let Some(pair) = in_both_cases.iter().chain(CONFLICTS).find(|pair| pair.iter().all(|flag| flags.contains(flag)))
    {
        let [first, second] = pair.map(char::from);
        return Err(vm.invalid(2, format!("must not combine '{first}' and '{second}' flags")));
    }
    let encoding = Encoding::given(vm, encoding, 3)?;
    let codes = encoding.decode(vm, string)?;
    encoding.encode(vm, &converted(&codes, &flags))
}
