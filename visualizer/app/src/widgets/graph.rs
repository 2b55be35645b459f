//! A diagram in a window that pans and zooms.

use std::ops::Range;
use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions};
use howdah_explorer_model::diagram::{ArcKind, Diagram, HEADER_HEIGHT, NodeKind};
use howdah_explorer_model::layout::Point;
use howdah_explorer_model::selection::{Focus, Highlight};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::camera::Camera;
use super::drawing::{arc_class, draw, to_file};
use crate::browser::download;
use crate::scene::{Shared, lit};

const KEY_STEP: f32 = 60.0;
const ZOOM_STEP: f32 = 1.25;
/// A press that moves less than this is a click.
const SLIP: f32 = 4.0;
/// Text takes most of the time to draw. A graph with more nodes has it only near the window, while it is legible.
const SMALL_GRAPH: usize = 60;
const SMALLEST_TEXT: f32 = 0.25;
const FIRST_HEIGHTS: Range<f32> = 0.0..1500.0;
const ALL_HEIGHTS: Range<f32> = f32::MIN..f32::MAX;
const HELP: &str =
    "Drag, scroll or use the arrows to pan. Ctrl+scroll, + and − zoom, and F fits. N and P select blocks.";
const LEGEND: [(ArcKind, &str); 6] = [
    (ArcKind::Forward, "arc"),
    (ArcKind::Back, "back arc"),
    (ArcKind::Chain, "chain"),
    (ArcKind::Inline, "inlined"),
    (ArcKind::Exit, "side exit"),
    (ArcKind::Unchosen, "not in this region"),
];

/// A graph keeps its camera when its diagram changes. One with a new `key` starts afresh.
#[derive(PartialEq, Properties)]
pub struct Props {
    pub diagram: Shared<Diagram>,
    pub highlight: Rc<Highlight>,
    pub on_focus: Callback<Focus>,
}

pub struct Graph {
    svg: NodeRef,
    camera: Option<Camera>,
    /// Where the pointer last was, while it is pressed, and whether it has begun to drag.
    press: Option<(Point, bool)>,
    /// Whether the camera has yet to find the selection.
    follows: bool,
    /// The heights that a large graph has its text between.
    detailed: Range<f32>,
    is_saving: bool,
    wheel: Option<EventListener>,
}

pub enum Message {
    Press(PointerEvent),
    Move(PointerEvent),
    Wheel(WheelEvent),
    Key(KeyboardEvent),
    Zoom(f32),
    Fit,
    Save,
    Redraw,
}

impl Graph {
    fn window(&self) -> Point {
        self.svg.cast::<Element>().map_or((1.0, 1.0), |svg| (svg.client_width() as f32, svg.client_height() as f32))
    }

    fn point(&self, event: &MouseEvent) -> Point {
        let frame = self.svg.cast::<Element>().map(|svg| svg.get_bounding_client_rect());
        let (left, top) = frame.map_or((0.0, 0.0), |frame| (frame.left() as f32, frame.top() as f32));
        (event.client_x() as f32 - left, event.client_y() as f32 - top)
    }

    /// Moving the camera sets one attribute. Returns whether it also takes drawing more text.
    fn aim(&mut self, camera: Camera, diagram: &Diagram) -> bool {
        self.camera = Some(camera);
        if let Some(scene) = self.svg.cast::<Element>().and_then(|svg| svg.first_element_child()) {
            let _ = scene.set_attribute("transform", &camera.transform());
        }
        let seen = camera.heights(self.window(), 0.0);
        let lacks_text = seen.start.max(0.0) < self.detailed.start || seen.end > self.detailed.end;
        let must_draw = lacks_text && diagram.nodes.len() > SMALL_GRAPH && camera.scale >= SMALLEST_TEXT;
        if must_draw {
            self.detailed = camera.heights(self.window(), 1.0);
        }
        must_draw
    }
}

/// A graph opens at its top. If none of the blocks there has run, it opens at the highest one that has.
fn opening(diagram: &Diagram, window: Point) -> Camera {
    let mut camera = Camera::opening((diagram.layout.width, diagram.layout.height), window);
    let blocks = diagram.nodes.iter().zip(&diagram.layout.corners).filter(|(node, _)| node.kind != NodeKind::Exit);
    let warm = blocks.filter(|(node, _)| node.heat > 0.0).map(|(node, &(x, y))| (x + node.shape().width / 2.0, y));
    if let Some((x, y)) = warm.min_by(|a, b| a.1.total_cmp(&b.1)) {
        if diagram.layout.width * camera.scale > window.0 {
            camera.x = window.0 / 2.0 - x * camera.scale;
        }
        if !camera.sees((x, y + 3.0 * HEADER_HEIGHT), (window.0, window.1 / 2.0)) {
            camera.y = HEADER_HEIGHT - y * camera.scale;
        }
    }
    camera
}

/// Selects the block after or before the selected one, from the top down.
fn step(props: &Props, is_forward: bool) {
    let (nodes, corners) = (&props.diagram.nodes, &props.diagram.layout.corners);
    let mut blocks: Vec<usize> = (0..nodes.len()).filter(|&node| nodes[node].kind != NodeKind::Exit).collect();
    blocks.sort_by(|&a, &b| corners[a].1.total_cmp(&corners[b].1).then(corners[a].0.total_cmp(&corners[b].0)));
    if !is_forward {
        blocks.reverse();
    }
    let mut focuses: Vec<Focus> = Vec::new();
    for focus in blocks.iter().filter_map(|&node| nodes[node].focus.or_else(|| nodes[node].rows.first()?.focus)) {
        focuses.extend((!focuses.contains(&focus)).then_some(focus));
    }
    let next = focuses.iter().position(|&focus| props.highlight.covers(focus)).map_or(0, |current| current + 1);
    focuses.get(next).or(focuses.first()).into_iter().for_each(|&focus| props.on_focus.emit(focus));
}

impl Component for Graph {
    type Message = Message;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        Self {
            svg: NodeRef::default(),
            camera: None,
            press: None,
            follows: true,
            detailed: FIRST_HEIGHTS,
            is_saving: false,
            wheel: None,
        }
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        self.follows = context.props().highlight != old.highlight;
        self.follows || context.props().diagram != old.diagram
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let (Some(mut camera), window, layout) = (self.camera, self.window(), &context.props().diagram.layout) else {
            return false;
        };
        let (size, middle) = ((layout.width, layout.height), (window.0 / 2.0, window.1 / 2.0));
        match message {
            Message::Press(event) => self.press = Some((self.point(&event), false)),
            Message::Move(event) => {
                let (now, press) = (self.point(&event), self.press.filter(|_| event.buttons() & 1 != 0));
                let Some((last, is_dragging)) = press else { return false };
                if is_dragging || (now.0 - last.0).hypot(now.1 - last.1) > SLIP {
                    // The click that ends the drag then goes to the window, and selects nothing.
                    self.svg.cast::<Element>().iter().for_each(|svg| _ = svg.set_pointer_capture(event.pointer_id()));
                    camera.pan((now.0 - last.0, now.1 - last.1));
                    self.press = Some((now, true));
                }
            }
            Message::Wheel(event) => {
                let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 20.0 };
                let (right, down) = (event.delta_x() as f32 * unit, event.delta_y() as f32 * unit);
                match event.ctrl_key() || event.meta_key() {
                    true => camera.zoom((-down.clamp(-40.0, 40.0) / 160.0).exp(), self.point(&event)),
                    false => camera.pan((-right, -down)),
                }
            }
            Message::Key(event) => {
                match &*event.key() {
                    _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return false,
                    "ArrowLeft" => camera.pan((KEY_STEP, 0.0)),
                    "ArrowRight" => camera.pan((-KEY_STEP, 0.0)),
                    "ArrowUp" => camera.pan((0.0, KEY_STEP)),
                    "ArrowDown" => camera.pan((0.0, -KEY_STEP)),
                    "+" | "=" => camera.zoom(ZOOM_STEP, middle),
                    "-" => camera.zoom(1.0 / ZOOM_STEP, middle),
                    "f" | "F" | "0" => camera = Camera::fitting(size, window),
                    key @ ("n" | "N" | "p" | "P") => step(context.props(), key.eq_ignore_ascii_case("n")),
                    _ => return false,
                }
                event.prevent_default();
            }
            Message::Zoom(factor) => camera.zoom(factor, middle),
            Message::Fit => camera = Camera::fitting(size, window),
            Message::Save => {
                self.is_saving = true;
                return true;
            }
            Message::Redraw => return true,
        }
        self.aim(camera, &context.props().diagram)
    }

    fn rendered(&mut self, context: &Context<Self>, _: bool) {
        let (Props { diagram, highlight, .. }, window) = (context.props(), self.window());
        let mut camera = self.camera.unwrap_or_else(|| opening(diagram, window));
        let nodes = diagram.nodes.iter().zip(&diagram.layout.corners).filter(|(node, _)| {
            node.rows.iter().map(|row| row.focus).chain([node.focus]).any(|focus| lit(highlight, focus).is_some())
        });
        let headers: Vec<Point> =
            nodes.map(|(node, (x, y))| (x + node.shape().width / 2.0, y + HEADER_HEIGHT)).collect();
        if let Some(&first) = headers.first().filter(|_| std::mem::take(&mut self.follows))
            && !headers.iter().any(|&header| camera.sees(header, window))
        {
            camera.centre_on(first, window);
        }
        let size = (diagram.layout.width, diagram.layout.height);
        if let Some(svg) = self.svg.cast::<Element>().filter(|_| std::mem::take(&mut self.is_saving)) {
            to_file(&svg, size).iter().for_each(|file| download("howdah-graph.svg", "image/svg+xml", file));
        }
        if self.aim(camera, diagram) {
            context.link().send_message(Message::Redraw);
        }
        if let (None, Some(svg)) = (&self.wheel, self.svg.get()) {
            let (link, options) = (context.link().clone(), EventListenerOptions::enable_prevent_default());
            self.wheel = Some(EventListener::new_with_options(&svg, "wheel", options, move |event| {
                event.prevent_default();
                link.send_message(Message::Wheel(event.clone().unchecked_into()));
            }));
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (Props { diagram, highlight, on_focus }, link) = (context.props(), context.link());
        let detailed = if self.is_saving || diagram.nodes.len() <= SMALL_GRAPH { &ALL_HEIGHTS } else { &self.detailed };
        let kinds = LEGEND.iter().filter(|(kind, _)| diagram.arcs.iter().any(|arc| arc.kind == *kind));
        let button = |label: &'static str, name: &'static str, message: fn() -> Message| {
            html! {
                <button aria-label={name} title={name} onclick={link.callback(move |_| message())}>{ label }</button>
            }
        };
        html! {
            <div class="graph">
                <svg ref={&self.svg} tabindex="0" role="application" aria-label={HELP}
                    onpointerdown={link.callback(Message::Press)}
                    onpointermove={link.callback(Message::Move)}
                    onkeydown={link.callback(Message::Key)}
                >
                    <g>{ draw(diagram, detailed, highlight, on_focus) }</g>
                </svg>
                if diagram.is_too_large {
                    <p class="empty">{ "This graph is too large to draw." }</p>
                }
                <div class="tools">
                    <div class="legend" title={HELP}>
                        { for kinds.map(|&(kind, name)| html! { <span class={arc_class(kind)}>{ name }</span> }) }
                    </div>
                    { button("−", "Zoom out", || Message::Zoom(1.0 / ZOOM_STEP)) }
                    { button("+", "Zoom in", || Message::Zoom(ZOOM_STEP)) }
                    { button("Fit", "Fit", || Message::Fit) }
                    { button("SVG", "Save as SVG", || Message::Save) }
                </div>
            </div>
        }
    }
}
