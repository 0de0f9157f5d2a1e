//! Keeps marks, lines and labels from hiding each other. Positions are in pixels.

use itertools::Itertools;

const MARK_SIZE: f64 = 11.0;
const LABEL_HEIGHT: f64 = 15.0;
const THINNEST_LINE: f64 = 2.0;
const LINE_STEP: f64 = 3.0;
/// Any wider, and a line would pass for a band.
const MOST_LINES_ABOVE: usize = 3;

pub type Position = (f64, f64);

/// Sets marks of different series that fall on one spot side by side around it.
pub fn side_by_side(series: &[Vec<Position>]) -> Vec<Vec<Position>> {
    let moved = |index: usize, (x, y): Position| {
        let is_near = |other: &Position| (other.0 - x).hypot(other.1 - y) < MARK_SIZE / 2.0;
        let sharing = (series.iter().positions(|marks| marks.iter().any(is_near))).collect_vec();
        let rank = sharing.partition_point(|&other| other < index) as f64;
        (
            x + (rank - (sharing.len() as f64 - 1.0) / 2.0) * MARK_SIZE,
            y,
        )
    };
    (series.iter().enumerate())
        .map(|(index, marks)| marks.iter().map(|&mark| moved(index, mark)).collect())
        .collect()
}

/// A line is wider than each later one that runs along it, and so shows on both sides.
pub fn line_width(series: &[Vec<Position>], index: usize) -> f64 {
    let runs_along = |later: &&Vec<Position>| {
        let level = (series[index].iter().zip(*later))
            .map(|(one, other)| (one.1 - other.1).abs() < THINNEST_LINE);
        level.tuple_windows().any(|(first, second)| first && second)
    };
    let above = series[index + 1..].iter().filter(runs_along).count();
    THINNEST_LINE + LINE_STEP * above.min(MOST_LINES_ABOVE) as f64
}

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    fn around((x, y): Position, width: f64, height: f64) -> Self {
        Self {
            left: x - width / 2.0,
            top: y - height / 2.0,
            right: x + width / 2.0,
            bottom: y + height / 2.0,
        }
    }

    fn meets(&self, other: &Self) -> bool {
        (self.left < other.right && other.left < self.right)
            && (self.top < other.bottom && other.top < self.bottom)
    }

    fn holds(&self, other: &Self) -> bool {
        (self.left <= other.left && other.right <= self.right)
            && (self.top <= other.top && other.bottom <= self.bottom)
    }
}

/// For each mark and the width of its label, the middle of the nearest free place in `frame`.
pub fn label_places(marks: &[(Position, f64)], frame: Area) -> Vec<Position> {
    let mut taken = (marks.iter())
        .map(|&(mark, _)| Area::around(mark, MARK_SIZE, MARK_SIZE))
        .collect_vec();
    let rows = ((frame.bottom - frame.top) / LABEL_HEIGHT) as i32;
    let place = |&((x, y), width): &(Position, f64)| {
        let aside = width / 2.0 + MARK_SIZE;
        let nearest_first = (0..=rows).flat_map(|row| [row, -row]);
        let mut places = (nearest_first.cartesian_product([aside, -aside]))
            .map(|(row, dx)| (x + dx, y + f64::from(row) * (LABEL_HEIGHT + 1.0)));
        let area = |place| Area::around(place, width, LABEL_HEIGHT);
        let free = places.find(|&it| {
            frame.holds(&area(it)) && !taken.iter().any(|other| other.meets(&area(it)))
        });
        let place = free.unwrap_or((f64::midpoint(frame.left, frame.right), y));
        taken.push(area(place));
        place
    };
    marks.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_series_all_stay_in_sight() {
        let equal = vec![(100.0, 50.0), (200.0, 50.0)];
        let series = [equal.clone(), equal, vec![(100.0, 90.0), (200.0, 90.0)]];
        let marks = side_by_side(&series);
        assert_eq!([marks[0][0].0, marks[1][0].0], [94.5, 105.5]);
        assert_eq!(marks[2], series[2]);
        assert_eq!([0, 1, 2].map(|it| line_width(&series, it)), [5.0, 2.0, 2.0]);
    }

    #[test]
    fn labels_of_one_spot_stay_apart_and_in_the_frame() {
        let frame = Area::around((200.0, 100.0), 400.0, 200.0);
        let places = label_places(&[((395.0, 5.0), 80.0); 5], frame);
        let areas = (places
            .iter()
            .map(|&it| Area::around(it, 80.0, LABEL_HEIGHT)))
        .collect_vec();
        for (index, area) in areas.iter().enumerate() {
            assert!(frame.holds(area) && !areas[..index].iter().any(|other| other.meets(area)));
        }
    }
}
