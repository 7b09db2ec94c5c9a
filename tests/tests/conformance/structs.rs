//! Structs as locals, arguments and buffer elements.

use crate::support::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Tag(u8, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
struct Marker;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Body {
    alive: bool,
    at: Point,
    tag: Tag,
    trail: [Point; 3],
    mass: f64,
}

#[device]
impl Point {
    const ORIGIN: Self = Self { x: 0.0, y: 0.0 };

    fn new(x: u32, y: u32) -> Self {
        Self { x: x as f32, y: y as f32 }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    fn norm(&self) -> f32 {
        self.dot(*self).sqrt()
    }

    fn shift(&mut self, by: f32) -> &mut Self {
        self.x += by;
        self
    }

    fn larger(&mut self) -> &mut f32 {
        if self.x > self.y { &mut self.x } else { &mut self.y }
    }
}

#[device]
impl Tag {
    fn bumped(mut self) -> Self {
        self.1 += 1;
        Self(self.0 + 1, self.1)
    }
}

const START: Body =
    Body { alive: true, at: Point { x: 1.0, y: 2.0 }, tag: Tag(3, 4), trail: [Point::ORIGIN; 3], mass: 0.1 };

#[device]
fn building(a: u32, b: u32) -> [Body; 5] {
    let at = Point::new(a, b);
    let mut first = Body { at, tag: Tag(a as u8, b), ..Default::default() };
    first.trail[a as usize % 3].y = at.norm();
    let mut second = Body { alive: a > b, mass: a as f64 / 7.0, ..first };
    second.at.shift(1.0).shift(2.0);
    *second.at.larger() *= 2.0;
    Point::shift(&mut second.trail[b as usize % 3], 0.5);

    // Fields are evaluated as written, not as declared.
    let mut n = a;
    let at = Point {
        y: {
            n += 1;
            n as f32
        },
        x: n as f32 * 2.0,
    };
    let mut all = [first, second, Body { at, ..START }, Body::default(), if a < b { first } else { START }];
    all[b as usize % 5].tag = all[a as usize % 5].tag.bumped();
    all[3].trail[1] = Point::ORIGIN;
    all
}

#[device]
fn equality(a: u32, b: u32) -> [u32; 5] {
    let (p, q) = (Point::new(a % 3, 1), Point::new(b % 3, 1));
    let undefined = Point { x: a as f32 / b as f32 * 0.0, y: 0.0 };
    let mut body = START.clone();
    body.trail[2].x = (a % 2) as f32;
    [
        (p == q) as u32 + 2 * (&p != &q) as u32,
        (undefined == undefined) as u32,
        (body == START) as u32,
        (Tag { 1: b % 2, 0: 0 } == Tag::default()) as u32,
        (Marker == Marker) as u32,
    ]
}

#[device]
struct Cursor<'a> {
    data: &'a [u32],
    at: usize,
    reads: &'a mut u32,
}

#[device]
impl<'a> Cursor<'a> {
    fn new(data: &'a [u32], reads: &'a mut u32) -> Self {
        Cursor { data, at: 0, reads }
    }

    fn read(&mut self) -> Option<&'a u32> {
        *self.reads += 1;
        self.at += 1;
        self.data.get(self.at - 1)
    }
}

#[device]
fn drain(data: &[u32], reads: &mut u32) -> u32 {
    let (mut cursor, mut record) = (Cursor::new(data, reads), 0);
    while let Some(&value) = cursor.read() {
        record = mix(record, value);
    }
    record
}

#[kernel]
fn cursors(data: &[u32], reads: &mut [u32], out: &mut [u32]) {
    let i = global_id().x;
    let (own, mut own_reads) = ([data[i], 5, 6], 0);
    out[i] = drain(&data[i..i + i % 4], &mut own_reads) ^ drain(&own[..i % 3], &mut reads[i]) ^ own_reads;
}

#[device]
fn advance(body: &mut Body, wind: Point, model: &Body) {
    if body.alive {
        body.at.shift(wind.x);
        body.trail[body.tag.1 as usize % 3] = body.at;
    } else {
        *body = Body { tag: body.tag, ..*model };
    }
}

#[kernel]
fn simulate(wind: Point, model: &Body, bodies: &mut [Body], last: &mut Point) {
    let i = global_id().x;
    advance(&mut bodies[i], wind, model);
    if i == bodies.len() - 1 {
        *last = bodies[i].at;
    }
}

like_rust! {
    literals_updates_and_methods: building, u32 => Body, small_pairs();
    derived_equality: equality, u32 => u32, small_pairs();
}

on_every_backend! {
    fn structs_hold_references(device: &Device) -> Result<()> {
        let data = small_numbers(80);
        let (mut reads, mut out) = ([0; 70], [0; 70]);
        cursors(&data, &mut reads, &mut out).launch(device, 70)?;
        for i in 0..70 {
            let (mut near, mut far) = (0, 0);
            let record = drain(&data[i..i + i % 4], &mut near) ^ drain(&[data[i], 5, 6][..i % 3], &mut far);
            assert_eq!((out[i], reads[i]), (record ^ near, far), "thread {i}");
        }
        Ok(())
    }

    fn by_value_by_reference_and_in_buffers(device: &Device) -> Result<()> {
        let mut bodies: Vec<Body> = small_pairs().into_iter().map(|(a, b)| building(a, b)[1]).collect();
        let (mut expected, wind, mut last) = (bodies.clone(), Point::new(3, 4), Point::ORIGIN);
        expected.iter_mut().for_each(|body| advance(body, wind, &START));
        simulate(wind, &START, &mut bodies, &mut last).launch(device, expected.len())?;
        assert_same(&bodies, &expected);
        assert_eq!(last, expected[expected.len() - 1].at);
        Ok(())
    }
}
