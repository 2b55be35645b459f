//! XPath's four types, and its operators.

use xmloxide::xpath::ast::BinaryOp;
use xmloxide::xpath::types::format_xpath_number;

use crate::libxml::tree::Node;

#[derive(Clone)]
pub enum Answer {
    /// In document order.
    Nodes(Vec<Node>),
    Text(String),
    Number(f64),
    Truth(bool),
}

impl Answer {
    pub fn truth(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Truth(truth) => *truth,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Nodes(nodes) => nodes.first().map(Node::text).unwrap_or_default(),
            Self::Text(text) => text.clone(),
            Self::Number(number) => format_xpath_number(*number),
            Self::Truth(truth) => truth.to_string(),
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Truth(truth) => u8::from(*truth).into(),
            _ => Some(self.text())
                .filter(|text| !text.contains(['i', 'I', '+']))
                .and_then(|text| text.trim().parse().ok())
                .unwrap_or(f64::NAN),
        }
    }

    /// What is compared with another value. A set of nodes is compared by the text of each.
    fn comparands(&self, other: &Self) -> Vec<Self> {
        match (self, other) {
            (Self::Nodes(_), Self::Truth(_)) => vec![Self::Truth(self.truth())],
            (Self::Nodes(nodes), _) => nodes.iter().map(|node| Self::Text(node.text())).collect(),
            _ => vec![self.clone()],
        }
    }

    fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Truth(_), _) | (_, Self::Truth(_)) => self.truth() == other.truth(),
            (Self::Text(left), Self::Text(right)) => left == right,
            _ => self.number() == other.number(),
        }
    }

    pub fn combine(&self, op: BinaryOp, other: &Self) -> Self {
        let holds = |left: &Self, right: &Self| match op {
            BinaryOp::Eq => left.equals(right),
            BinaryOp::Neq => !left.equals(right),
            BinaryOp::Lt => left.number() < right.number(),
            BinaryOp::Lte => left.number() <= right.number(),
            BinaryOp::Gt => left.number() > right.number(),
            _ => left.number() >= right.number(),
        };
        Self::Number(match op {
            BinaryOp::Add => self.number() + other.number(),
            BinaryOp::Sub => self.number() - other.number(),
            BinaryOp::Mul => self.number() * other.number(),
            BinaryOp::Div => self.number() / other.number(),
            BinaryOp::Mod => self.number() % other.number(),
            _ => {
                let rights = other.comparands(self);
                return Self::Truth(
                    self.comparands(other).iter().any(|left| rights.iter().any(|right| holds(left, right))),
                );
            }
        })
    }
}
