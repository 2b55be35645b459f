//! The kinds of document, and the character sets, that the entity functions know.

use std::sync::LazyLock;

use howdah_runtime::ini::{Derived, Settings};
use rustc_hash::FxHashMap;

use super::charset::Charset;
use crate::common::*;

constants! {
    Int: ENT_NOQUOTES = 0, ENT_COMPAT = 2, ENT_QUOTES = 3, ENT_IGNORE = 4, ENT_SUBSTITUTE = 8, ENT_DISALLOWED = 128,
    ENT_HTML401 = 0, ENT_XML1 = 16, ENT_XHTML = 32, ENT_HTML5 = 48,
}

/// The entities that HTML 4.01 defines as HTML 5 does.
const HTML4_NAMES: &str = "\
    quot amp lt gt nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 \
    sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml \
    Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml \
    times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil \
    egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash \
    ugrave uacute ucirc uuml yacute thorn yuml OElig oelig Scaron scaron Yuml fnof circ tilde Alpha Beta Gamma Delta \
    Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho Sigma Tau Upsilon Phi Chi Psi Omega alpha beta \
    gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigmaf sigma tau upsilon phi chi \
    psi omega thetasym upsih piv ensp emsp thinsp zwnj zwj lrm rlm ndash mdash lsquo rsquo sbquo ldquo rdquo bdquo \
    dagger Dagger bull hellip permil prime Prime lsaquo rsaquo oline frasl euro image weierp real trade alefsym larr \
    uarr rarr darr harr crarr lArr uArr rArr dArr hArr forall part exist empty nabla isin notin ni prod sum minus \
    lowast radic prop infin ang and or cap cup int there4 sim cong asymp ne equiv le ge sub sup nsub sube supe oplus \
    otimes perp sdot lceil rceil lfloor rfloor loz spades clubs hearts diams";

/// The names that PHP writes for characters that have several in HTML 5, where that isn't the first.
const HTML5_PREFERRED: &str = "\
    Because Bscr Cedilla CenterDot Cfr CirclePlus CircleTimes Congruent ContourIntegral Coproduct CupCap \
    DiacriticalAcute DiacriticalDoubleAcute DiacriticalTilde DifferentialD DoubleContourIntegral DoubleDot \
    DoubleLeftArrow DoubleUpArrow Downarrow Exists Hacek HilbertSpace HorizontalLine HumpEqual Ifr ImaginaryI \
    Implies Integral LeftArrowBar LeftFloor LessTilde NotCongruent NotEqual NotGreaterFullEqual NotGreaterGreater \
    NotLess NotLessEqual OpenCurlyDoubleQuote OpenCurlyQuote PrecedesSlantEqual ReverseElement ReverseUpEquilibrium \
    Rfr RightAngleBracket RightArrowBar RightCeiling RightDownVector RightFloor Ropf Sqrt Square SquareSubsetEqual \
    SquareSupersetEqual Star SubsetEqual SucceedsEqual SucceedsTilde Supset ThinSpace TildeFullEqual TripleDot \
    UpTeeArrow Updownarrow UpperRightArrow ZeroWidthSpace Zfr Zopf aleph angle approx bcong bsim coloneq curlyeqprec \
    curvearrowleft cwconint diamond diamondsuit divonx dot doublebarwedge downdownarrows epsi eqcolon esdot esim \
    expectation exponentiale fallingdotseq gammad geqq ges gneqq grave gtrdot gtreqless half hyphen inodot iprod \
    isinv langle larrhk leftharpoondown leq les lesseqgtr lesseqqgtr lessgtr llarr llcorner lneqq longleftarrow \
    lozenge lozf lrarr lthree maltese minusd mumap nLeftarrow napprox ngeq nges ngtr nleftarrow nleftrightarrow nles \
    notniva nparallel npr nshortmid nsime nsupset nsupseteqq ntlg ntriangleright nwarrow oS oast ocir odash olarr \
    ominus orarr orderof pitchfork planck plusdo prec precapprox preceq precsim primes rarrhk rationals rcub rhard \
    rightleftarrows rightleftharpoons risingdotseq rrarr rsh rsqb rthree sdotb searhk shortparallel sigmav simeq \
    spadesuit sqsupset squarf srarr ssetmn starf straightepsilon straightphi subsetneq subsetneqq succ succapprox \
    succcurlyeq succnapprox supseteqq supsetneq swarhk swarr timesb tint toea triangledown twoheadrightarrow uharl \
    ulcorner upsi urcorner varkappa vartriangleleft vdash vert vnsub vrtri vsubnE vsubne vsupne wp wr xhArr xlArr \
    xmap xodot xvee xwedge";

/// Names are without `&` and `;`.
#[derive(Default)]
pub struct Entities {
    pub characters: FxHashMap<&'static str, &'static str>,
    pub names: FxHashMap<&'static str, &'static str>,
}

impl FromIterator<(&'static str, &'static str)> for Entities {
    fn from_iter<I: IntoIterator<Item = (&'static str, &'static str)>>(pairs: I) -> Self {
        let mut entities = Self::default();
        for (name, characters) in pairs {
            entities.characters.insert(name, characters);
            entities.names.entry(characters).or_insert(name);
        }
        entities
    }
}

static XML: LazyLock<Entities> =
    LazyLock::new(|| [("amp", "&"), ("lt", "<"), ("gt", ">"), ("quot", "\"")].into_iter().collect());

pub static HTML4: LazyLock<Entities> = LazyLock::new(|| {
    let shared = HTML4_NAMES.split(' ').map(|name| (name, HTML5.characters[name]));
    shared.chain([("lang", "\u{2329}"), ("rang", "\u{232a}")]).collect()
});

/// A character that isn't among [`HTML5_PREFERRED`] takes its name from HTML 4, if it has one there.
static HTML5: LazyLock<Entities> = LazyLock::new(|| {
    let all =
        entities::ENTITIES.iter().filter_map(|entity| Some((entity.entity[1..].strip_suffix(';')?, entity.characters)));
    let characters: FxHashMap<&str, &str> = all.clone().collect();
    let preferred = HTML5_PREFERRED.split(' ').chain(HTML4_NAMES.split(' '));
    preferred.filter_map(|name| Some((name, *characters.get(name)?))).chain(all).collect()
});

#[derive(Clone, Copy)]
pub struct Dialect {
    pub flags: i64,
    pub charset: Charset,
}

fn default_name(settings: &Settings) -> &[u8] {
    settings.text("internal_encoding").or(settings.get("default_charset")).unwrap_or_default()
}

fn is_utf8(name: &[u8]) -> bool {
    name.is_empty() || name.eq_ignore_ascii_case(b"UTF-8")
}

#[derive(Clone, Copy)]
struct DefaultsToUtf8(bool);

impl Derived for DefaultsToUtf8 {
    fn from_settings(settings: &Settings) -> Self {
        Self(is_utf8(default_name(settings)))
    }
}

impl Dialect {
    #[inline]
    pub fn new(vm: &mut Leaf, flags: i64, encoding: Option<&[u8]>) -> Result<Self> {
        let name = match encoding.filter(|name| !name.is_empty()) {
            Some(name) => name,
            None if vm.derived::<DefaultsToUtf8>().0 => b"",
            None => default_name(vm.ini()),
        };
        if is_utf8(name) {
            return Ok(Self { flags, charset: Charset::Utf8 });
        }
        let charset = Charset::named(name);
        if charset.is_none() {
            let message = format!("Charset \"{}\" is not supported, assuming UTF-8", lossy(name));
            vm.warn_here(message)?;
        }
        Ok(Self { flags, charset: charset.unwrap_or(Charset::Utf8) })
    }

    pub fn has(self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    pub fn doctype(self) -> i64 {
        self.flags & ENT_HTML5
    }

    /// The named entities. Without `all`, they are only those that every kind of document has.
    pub fn entities(self, all: bool) -> &'static Entities {
        match self.doctype() {
            _ if !all => &XML,
            ENT_XML1 => &XML,
            ENT_HTML5 => &HTML5,
            _ => &HTML4,
        }
    }

    /// What a name stands for.
    pub fn resolve(self, name: &[u8], all: bool) -> Option<&'static str> {
        match name {
            b"apos" => (self.doctype() != ENT_HTML401).then_some("'"),
            _ => self.entities(all).characters.get(str::from_utf8(name).ok()?).copied(),
        }
    }

    /// Whether the flags leave this quote alone.
    pub fn spares(self, char: char) -> bool {
        char == '"' && !self.has(ENT_COMPAT) || char == '\'' && !self.has(ENT_QUOTES & !ENT_COMPAT)
    }

    /// Whether the kind of document may contain a code point.
    pub fn allows(self, code: u32) -> bool {
        match (code, self.doctype()) {
            (0x20..0x7f | 0xa0..0xd800 | 0x09 | 0x0a | 0x0d, _)
            | (0xe000..0x110000, ENT_HTML401)
            | (0x0c, ENT_HTML5) => true,
            (0xe000..0x110000, ENT_HTML5) => code & 0xffff < 0xfffe && !(0xfdd0..0xfdf0).contains(&code),
            (0x7f..0xa0 | 0xe000..0xfffe | 0x10000..0x110000, ENT_XML1 | ENT_XHTML) => true,
            _ => false,
        }
    }
}
