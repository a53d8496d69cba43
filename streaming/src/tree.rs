//! An R-tree of item numbers.
//!
//! The items' boxes stay in their owner's table, and nodes are allocated at their exact size, so
//! the tree adds about six bytes an item. An edit touches one path from the root.

use std::mem;

use crate::Aabb;
use crate::vector::{self, Vec3};

/// The most items in a leaf.
pub(crate) const LEAF: usize = 32;
const BRANCH: usize = 16;

/// The table that holds the items' boxes.
pub(crate) trait Boxes {
    fn bounds_of(&self, item: u32) -> Aabb;
}

pub(crate) struct Tree {
    root: Option<Node>,
    len: usize,
    /// Queries ignore height, so splitting by it would gain nothing.
    flat: bool,
}

struct Node {
    bounds: Aabb,
    content: Content,
}

/// Never empty, except on the way out of a removal.
enum Content {
    Leaf(Box<[u32]>),
    Branch(Box<[Node]>),
}

impl Tree {
    pub(crate) fn new(flat: bool) -> Self {
        Self { root: None, len: 0, flat }
    }

    pub(crate) fn insert(&mut self, item: u32, boxes: &impl Boxes) {
        self.len += 1;
        self.root = Some(match self.root.take() {
            None => Node::leaf([item].into(), boxes),
            Some(mut root) => match root.insert(item, boxes.bounds_of(item), self.flat, boxes) {
                Some(sibling) => Node::branch([root, sibling].into()),
                None => root,
            },
        });
    }

    /// Adds many items, at a cost that follows their number and not the tree's size.
    pub(crate) fn extend(&mut self, mut items: Vec<u32>, boxes: &impl Boxes) {
        if items.len() <= self.len {
            return items.into_iter().for_each(|item| self.insert(item, boxes));
        }
        self.visit(&|_| true, &mut |leaf| items.extend_from_slice(leaf));
        let mut places: Vec<Place> =
            items.into_iter().map(|item| Place { item, at: [0.0; 3] }).collect();
        self.len = places.len();
        self.root = Some(pack(&mut places, self.flat, boxes));
    }

    /// Removes an item, whose box must still be in the table.
    pub(crate) fn remove(&mut self, item: u32, boxes: &impl Boxes) {
        let found =
            self.root.as_mut().is_some_and(|root| root.remove(item, &boxes.bounds_of(item), boxes));
        assert!(found, "item {item} is in the tree");
        self.len -= 1;
        self.root.take_if(|root| root.is_empty());
    }

    /// Passes on the items of each leaf whose box, like those above it, is accepted by `enter`.
    pub(crate) fn visit(&self, enter: &impl Fn(&Aabb) -> bool, each: &mut impl FnMut(&[u32])) {
        if let Some(root) = self.root.as_ref().filter(|root| enter(&root.bounds)) {
            root.visit(enter, each);
        }
    }
}

impl Node {
    fn leaf(items: Box<[u32]>, boxes: &impl Boxes) -> Node {
        Node {
            bounds: union(items.iter().map(|&item| boxes.bounds_of(item))),
            content: Content::Leaf(items),
        }
    }

    fn branch(children: Box<[Node]>) -> Node {
        Node {
            bounds: union(children.iter().map(|child| child.bounds)),
            content: Content::Branch(children),
        }
    }

    fn is_empty(&self) -> bool {
        match &self.content {
            Content::Leaf(items) => items.is_empty(),
            Content::Branch(children) => children.is_empty(),
        }
    }

    fn visit(&self, enter: &impl Fn(&Aabb) -> bool, each: &mut impl FnMut(&[u32])) {
        match &self.content {
            Content::Leaf(items) => each(items),
            Content::Branch(children) => {
                for child in children.iter().filter(|child| enter(&child.bounds)) {
                    child.visit(enter, each);
                }
            }
        }
    }

    /// Returns the node's other half if it had to split.
    fn insert(&mut self, item: u32, bounds: Aabb, flat: bool, boxes: &impl Boxes) -> Option<Node> {
        self.bounds = self.bounds.union(bounds);
        match &mut self.content {
            Content::Leaf(items) => {
                push(items, item);
                if items.len() <= LEAF {
                    return None;
                }
                let (low, high) = halve(mem::take(items), flat, |&item| boxes.bounds_of(item));
                *self = Node::leaf(low, boxes);
                Some(Node::leaf(high, boxes))
            }
            Content::Branch(children) => {
                // Girth, not volume, since flat boxes have none.
                let girth = |bounds: Aabb| vector::flatten(bounds.size(), flat).iter().sum::<f64>();
                let cost = |child: &Node| {
                    let before = girth(child.bounds);
                    (girth(child.bounds.union(bounds)) - before, before)
                };
                let (_, best) = (children.iter_mut().map(|child| (cost(child), child)))
                    .reduce(|best, next| if next.0 < best.0 { next } else { best })?;
                let sibling = best.insert(item, bounds, flat, boxes)?;
                push(children, sibling);
                if children.len() <= BRANCH {
                    return None;
                }
                let (low, high) = halve(mem::take(children), flat, |child| child.bounds);
                *self = Node::branch(low);
                Some(Node::branch(high))
            }
        }
    }

    fn remove(&mut self, item: u32, bounds: &Aabb, boxes: &impl Boxes) -> bool {
        if !self.bounds.contains(bounds.min()) || !self.bounds.contains(bounds.max()) {
            return false;
        }
        match &mut self.content {
            Content::Leaf(items) => {
                let Some(at) = items.iter().position(|&other| other == item) else { return false };
                take(items, at);
                *self = Node::leaf(mem::take(items), boxes);
            }
            Content::Branch(children) => {
                let Some(at) =
                    children.iter_mut().position(|child| child.remove(item, bounds, boxes))
                else {
                    return false;
                };
                if children[at].is_empty() {
                    take(children, at);
                }
                *self = if children.len() == 1 {
                    take(children, 0)
                } else {
                    Node::branch(mem::take(children))
                };
            }
        }
        true
    }
}

fn union(boxes: impl Iterator<Item = Aabb>) -> Aabb {
    boxes.fold(Aabb::new([f64::MAX; 3], [f64::MIN; 3]), |all, next| all.union(next))
}

fn push<T>(slice: &mut Box<[T]>, value: T) {
    let mut all = mem::take(slice).into_vec();
    all.reserve_exact(1);
    all.push(value);
    *slice = all.into();
}

fn take<T>(slice: &mut Box<[T]>, at: usize) -> T {
    let mut all = mem::take(slice).into_vec();
    let value = all.swap_remove(at);
    *slice = all.into();
    value
}

fn longest_axis(size: Vec3, flat: bool) -> usize {
    let size = vector::flatten(size, flat);
    (1..3).fold(0, |best, axis| if size[axis] > size[best] { axis } else { best })
}

/// Cuts at the median, across the axis along which the centres spread most.
fn halve<T>(all: Box<[T]>, flat: bool, bounds: impl Fn(&T) -> Aabb) -> (Box<[T]>, Box<[T]>) {
    let centres = union(all.iter().map(|one| Aabb::point(bounds(one).center())));
    let axis = longest_axis(centres.size(), flat);
    let mut low = all.into_vec();
    low.sort_by(|a, b| bounds(a).center()[axis].total_cmp(&bounds(b).center()[axis]));
    let high = low.split_off(low.len() / 2);
    (low.into(), high.into())
}

/// An item being packed, and its centre relative to the node under construction.
struct Place {
    item: u32,
    at: [f32; 3],
}

/// Builds a subtree of full nodes, from the top down.
fn pack(places: &mut [Place], flat: bool, boxes: &impl Boxes) -> Node {
    if places.len() <= LEAF {
        let mut items: Box<[u32]> = places.iter().map(|place| place.item).collect();
        // In this order, a query reads the table forwards.
        items.sort_unstable();
        return Node::leaf(items, boxes);
    }
    // Measured afresh in each node, `f32` is fine enough however far out the node lies.
    let origin = boxes.bounds_of(places[0].item).center();
    for place in places.iter_mut() {
        place.at = vector::sub(boxes.bounds_of(place.item).center(), origin).map(|c| c as f32);
    }
    let mut per_child = LEAF;
    while per_child * BRANCH < places.len() {
        per_child *= BRANCH;
    }
    cluster(places, per_child, flat);
    Node::branch(places.chunks_mut(per_child).map(|chunk| pack(chunk, flat, boxes)).collect())
}

/// Orders `places` so that each run of `run` is compact in space.
fn cluster(places: &mut [Place], run: usize, flat: bool) {
    if places.len() <= run {
        return;
    }
    let (mut min, mut max) = ([f32::MAX; 3], [f32::MIN; 3]);
    for place in places.iter() {
        for (axis, &c) in place.at.iter().enumerate() {
            min[axis] = if c < min[axis] { c } else { min[axis] };
            max[axis] = if c > max[axis] { c } else { max[axis] };
        }
    }
    let axis = longest_axis(vector::sub(max.map(f64::from), min.map(f64::from)), flat);
    let cut = places.len().div_ceil(run) / 2 * run;
    // Ties go by number, or a row of equal tiles would be scattered over both sides.
    places.select_nth_unstable_by(cut, |a, b| {
        a.at[axis].total_cmp(&b.at[axis]).then(a.item.cmp(&b.item))
    });
    let (low, high) = places.split_at_mut(cut);
    cluster(low, run, flat);
    cluster(high, run, flat);
}
