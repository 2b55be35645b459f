use howdah_compiler::SourceKey;
use howdah_compiler::region::{Block, BlockId, BrokenRule, Region, Stop};
use howdah_compiler::select::select_method;

use crate::with_function;

const DIAMOND: &str = "function f($a) { if ($a) echo 1; else echo 2; echo 3; }";
const LOOP: &str = "function f($a) { while ($a) $a--; }";

/// Checks a whole function's region, once `damage` has been done to it.
fn check(source: &str, allows_loops: bool, damage: impl FnOnce(&mut Region)) -> Result<(), BrokenRule> {
    with_function(source, &[], |context, func| {
        let mut region = select_method(context, SourceKey::within(func.id, 0), &Vec::new()).unwrap();
        damage(&mut region);
        region.check(func, allows_loops)
    })
}

#[test]
fn what_a_selector_makes_passes() {
    assert_eq!(check(DIAMOND, false, |_| ()), Ok(()));
    assert_eq!(check(LOOP, true, |_| ()), Ok(()));
}

#[test]
fn each_broken_rule_is_named() {
    let broken = |damage: fn(&mut Region)| check(DIAMOND, false, damage).unwrap_err();
    assert_eq!(broken(|region| region.blocks.clear()), BrokenRule::Empty);
    assert_eq!(broken(|region| region.blocks[1].id = region.blocks[0].id), BrokenRule::DuplicateId);
    assert_eq!(broken(|region| region.arcs.push((BlockId(0), BlockId(99)))), BrokenRule::StrayArc);
    assert_eq!(
        broken(|region| region.arcs.push((region.blocks[0].id, region.blocks[3].id))),
        BrokenRule::ImpossibleArc
    );
    assert_eq!(broken(|region| region.arcs.push(region.arcs[0])), BrokenRule::AmbiguousArc);
    assert_eq!(check(LOOP, false, |_| ()), Err(BrokenRule::Cycle));
    assert_eq!(broken(|region| _ = region.arcs.remove(0)), BrokenRule::Unreachable);
    assert_eq!(broken(|region| region.blocks[1..].rotate_right(1)), BrokenRule::Misplaced);
    assert_eq!(broken(|region| region.blocks.swap(2, 3)), BrokenRule::NotTopological);
    assert_eq!(broken(|region| region.blocks[0].end += 1), BrokenRule::BadRange);
}

#[test]
fn regions_join_end_to_end_and_stay_well_formed() {
    with_function("function f() { echo 1; echo 2; echo 3; }", &[], |_, func| {
        let part = |pc| Region {
            blocks: vec![Block::new(pc, pc + 1, Stop::Budget)],
            ..Region::new(SourceKey::within(func.id, pc))
        };
        let mut region = part(1);
        region.append(part(2));
        region.prepend(part(0));
        region.renumber(5);
        assert_eq!(region.check(func, false), Ok(()));
        assert_eq!(region.key.pc, 0);
        assert_eq!(
            region.blocks.iter().map(|block| (block.id.0, block.start)).collect::<Vec<_>>(),
            [(5, 0), (6, 1), (7, 2)]
        );
        assert_eq!(region.arcs, [(BlockId(5), BlockId(6)), (BlockId(6), BlockId(7))]);
    });
}
