//! What a layout promises.

use howdah_explorer_model::layout::{Layout, Shape, lay_out};

const BLOCK: Shape = Shape { width: 150.0, height: 60.0, is_stub: false };

fn plain(count: usize, arcs: &[(usize, usize)]) -> Layout {
    lay_out(&vec![BLOCK; count], arcs)
}

/// Checks that no nodes overlap, and that each arc joins its two by right angles and crosses none.
fn check(shapes: &[Shape], arcs: &[(usize, usize)]) {
    let layout = lay_out(shapes, arcs);
    let boxes: Vec<[f32; 4]> =
        layout.corners.iter().zip(shapes).map(|(&(x, y), it)| [x, y, x + it.width, y + it.height]).collect();
    let overlap = |a: &[f32; 4], b: &[f32; 4]| a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
    for (index, one) in boxes.iter().enumerate() {
        assert!(one[0] >= 0.0 && one[1] >= 0.0 && one[2] <= layout.width && one[3] <= layout.height, "{arcs:?}");
        assert!(!boxes[..index].iter().any(|other| overlap(one, other)), "{arcs:?}");
    }
    for (&(from, to), route) in arcs.iter().zip(&layout.routes) {
        let (start, end) = (route.points[0], route.points[route.points.len() - 1]);
        assert!(start.1 == boxes[from][3] && (boxes[from][0]..boxes[from][2]).contains(&start.0), "{arcs:?}");
        assert!(end.1 == boxes[to][1] && (boxes[to][0]..boxes[to][2]).contains(&end.0), "{arcs:?}");
        assert_eq!(route.is_back, end.1 < start.1, "{arcs:?}");
        for ends in route.points.windows(2) {
            let [(ax, ay), (bx, by)] = [ends[0], ends[1]];
            assert!(ax == bx || ay == by, "{arcs:?}");
            let line = [ax.min(bx), ay.min(by), ax.max(bx), ay.max(by)];
            assert!(!boxes.iter().any(|node| overlap(&line, node)), "{from} -> {to} of {arcs:?}");
        }
    }
}

#[test]
fn arcs_go_around_the_blocks_of_any_graph() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let count = random.usize(1..25);
        let shape =
            |_| Shape { width: random.u16(70..350).into(), height: random.u16(24..200).into(), is_stub: random.bool() };
        let shapes: Vec<Shape> = (0..count).map(shape).collect();
        let arcs: Vec<_> =
            (0..random.usize(..3 * count)).map(|_| (random.usize(..count), random.usize(..count))).collect();
        check(&shapes, &arcs);
    }
    check(&[], &[]);
}

#[test]
fn a_loop_with_two_entries_is_laid_out() {
    let arcs = [(0, 1), (0, 2), (1, 2), (2, 1), (1, 3)];
    check(&[BLOCK; 4], &arcs);
    assert_eq!(plain(4, &arcs).routes.iter().filter(|route| route.is_back).count(), 1);
}

#[test]
fn the_exits_of_a_loop_go_below_its_body() {
    // The loop at 1 holds the loop at 2, which holds 3 and 4.
    let layout = plain(7, &[(0, 1), (1, 6), (1, 2), (2, 5), (2, 3), (3, 4), (4, 2), (5, 1)]);
    assert!(layout.corners.is_sorted_by(|above, below| above.1 < below.1), "{:?}", layout.corners);
}

#[test]
fn a_side_exit_stays_beside_its_block() {
    let layout = lay_out(&[BLOCK, BLOCK, BLOCK, Shape { is_stub: true, ..BLOCK }], &[(0, 3), (0, 1), (1, 2), (2, 0)]);
    assert_eq!(layout.corners[3].1, layout.corners[1].1);
}

#[test]
fn branches_keep_their_sides_when_a_pass_removes_a_block_or_an_arc() {
    let before = plain(7, &[(0, 1), (0, 2), (1, 3), (1, 4), (2, 5), (2, 3), (3, 6), (4, 6), (5, 6)]);
    let after = plain(6, &[(0, 1), (0, 2), (1, 3), (1, 4), (2, 5)]);
    let order = |layout: &Layout| {
        let mut nodes: Vec<usize> = (0..6).collect();
        nodes.sort_by_key(|&node| (layout.corners[node].1 as u32, layout.corners[node].0 as u32));
        nodes
    };
    assert_eq!(order(&before), order(&after));
}
