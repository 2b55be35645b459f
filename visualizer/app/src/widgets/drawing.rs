//! A diagram as SVG. `www/styles/graph.css` gives each kind of node, row and arc its look.

use std::fmt::Write;
use std::ops::Range;

use gloo::utils::window;
use howdah_explorer_model::diagram::*;
use howdah_explorer_model::layout::{Point, Route};
use howdah_explorer_model::selection::{Focus, Highlight};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, XmlSerializer};
use yew::prelude::*;

use super::SometimesEmit;
use crate::scene::lit;

const CORNER_RADIUS: f32 = 7.0;
const ARROW: f32 = 7.0;
/// All that the style sheet sets.
const PRESENTATION: &str = "fill fill-opacity stroke stroke-width stroke-dasharray opacity font-family font-size \
    font-weight font-style text-anchor";

pub fn arc_class(kind: ArcKind) -> &'static str {
    match kind {
        ArcKind::Forward => "forward",
        ArcKind::Back => "back",
        ArcKind::Chain => "chain",
        ArcKind::Exit => "exit",
        ArcKind::Inline => "inline",
        ArcKind::Unchosen => "unchosen",
    }
}

/// A line by right angles, with its corners rounded.
fn path(points: &[Point]) -> String {
    let (first, last) = (points[0], points[points.len() - 1]);
    let mut path = format!("M{} {}", first.0, first.1);
    for corner in points.windows(3) {
        let (x, y) = corner[1];
        let towards = |other: Point| {
            let step = |distance: f32| (distance / 2.0).clamp(-CORNER_RADIUS, CORNER_RADIUS);
            format!("{} {}", x + step(other.0 - x), y + step(other.1 - y))
        };
        let _ = write!(path, "L{}Q{x} {y} {}", towards(corner[0]), towards(corner[2]));
    }
    format!("{path}L{} {}", last.0, last.1 - ARROW + 1.0)
}

fn arc(arc: &Arc, route: &Route, detailed: &Range<f32>) -> Html {
    let (start, end) = (route.points[0], route.points[route.points.len() - 1]);
    html! {
        <g class={classes!("arc", arc_class(arc.kind))}>
            <path class="stroke" d={path(&route.points)} />
            if detailed.contains(&start.1) || detailed.contains(&end.1) {
                <path class="head" d={format!("M{} {}l-4.5 -{ARROW}h9z", end.0, end.1)} />
                <text x={(start.0 + 5.0).to_string()} y={(start.1 + 14.0).to_string()}>{ &arc.label }</text>
            }
        </g>
    }
}

fn node(node: &Node, (x, y): Point, detailed: &Range<f32>, highlight: &Highlight, on_focus: &Callback<Focus>) -> Html {
    let (shape, focuses) = (node.shape(), |focus: Option<Focus>| on_focus.when(move |_: MouseEvent| focus));
    let kind = match node.kind {
        NodeKind::Block => "block",
        NodeKind::Inlined => "block inlined",
        NodeKind::Unchosen => "block unchosen",
        NodeKind::Unmatched => "block unmatched",
        NodeKind::Exit if node.heat > 0.0 => "side-exit taken",
        NodeKind::Exit => "side-exit",
    };
    let row = |(row, nth): (&Row, u16)| {
        let kind = match row.kind {
            RowKind::Precondition => "pre",
            RowKind::Failing => "pre failing",
            RowKind::Code => "code",
            RowKind::Added => "code added",
            RowKind::Postcondition => "post",
            RowKind::Note => "note",
        };
        let (top, is_code) = (HEADER_HEIGHT + 4.0 + f32::from(nth) * ROW_HEIGHT, kind.starts_with("code"));
        let class = classes!("row", kind, lit(highlight, row.focus.filter(|_| is_code)));
        html! {
            <g {class} onclick={focuses(row.focus.or(node.focus))}>
                <title>{ &row.tip }</title>
                <rect
                    x="1"
                    y={top.to_string()}
                    width={(shape.width - 2.0).to_string()}
                    height={ROW_HEIGHT.to_string()}
                />
                <text x={PADDING.to_string()} y={(top + 12.5).to_string()}>{ &row.text }</text>
            </g>
        }
    };
    let [width, height, header] = [shape.width, shape.height, HEADER_HEIGHT].map(|length| length.to_string());
    let radius = if shape.is_stub { "12" } else { "6" };
    let (class, transform) = (classes!("node", kind, lit(highlight, node.focus)), format!("translate({x} {y})"));
    if y > detailed.end || y + shape.height < detailed.start {
        return html! {
            <g {class} {transform} onclick={focuses(node.focus)}><rect class="outline" {width} {height} rx={radius} /></g>
        };
    }
    html! {
        <g {class} {transform}>
            <rect class="body" width={width.clone()} height={height.clone()} rx={radius} />
            <g class="header" onclick={focuses(node.focus)}>
                <rect class="band" width={width.clone()} height={header} rx={radius} />
                if !shape.is_stub {
                    <rect class="heat" x="1" y={(HEADER_HEIGHT - 3.0).to_string()} height="3"
                        width={((shape.width - 2.0) * node.heat).to_string()} />
                }
                <text class="title" x={PADDING.to_string()} y="16">{ &node.title }</text>
                <text class="badge" x={(shape.width - PADDING).to_string()} y="16">{ &node.badge }</text>
            </g>
            { for node.rows.iter().zip(0..).map(row) }
            <rect class="outline" {width} {height} rx={radius} />
        </g>
    }
}

/// Only the nodes between the `detailed` heights have their text.
pub fn draw(diagram: &Diagram, detailed: &Range<f32>, highlight: &Highlight, on_focus: &Callback<Focus>) -> Html {
    let nodes = diagram.nodes.iter().zip(&diagram.layout.corners);
    html! {
        <>
            <g>{ for diagram.arcs.iter().zip(&diagram.layout.routes).map(|(it, route)| arc(it, route, detailed)) }</g>
            <g>{ for nodes.map(|(it, &corner)| node(it, corner, detailed, highlight, on_focus)) }</g>
        </>
    }
}

/// A drawing as a file of its own. Its styles become attributes, which any program can read.
pub fn to_file(svg: &Element, (width, height): Point) -> Result<String, JsValue> {
    let copy: Element = svg.clone_node_with_deep(true)?.unchecked_into();
    let (originals, copies) =
        (svg.query_selector_all("rect, path, text")?, copy.query_selector_all("rect, path, text")?);
    for (original, copy) in (0..originals.length()).filter_map(|index| originals.get(index).zip(copies.get(index))) {
        let Some(style) = window().get_computed_style(original.unchecked_ref())? else { continue };
        for name in PRESENTATION.split_whitespace().take(if original.node_name() == "text" { usize::MAX } else { 6 }) {
            copy.unchecked_ref::<Element>().set_attribute(name, &style.get_property_value(name)?)?;
        }
    }
    let background = window().get_computed_style(svg)?.map(|style| style.get_property_value("background-color"));
    copy.set_attribute(
        "style",
        &format!("white-space: pre; background: {}", background.transpose()?.unwrap_or_default()),
    )?;
    copy.set_attribute("viewBox", &format!("0 0 {width} {height}"))?;
    copy.first_element_child().map(|scene| scene.remove_attribute("transform")).transpose()?;
    // XML has no way to write most control characters.
    Ok(XmlSerializer::new()?.serialize_to_string(&copy)?.replace(|char: char| char < ' ' && char != '\n', "\u{fffd}"))
}
