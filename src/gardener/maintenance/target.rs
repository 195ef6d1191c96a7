//! The version to which maintenance takes Kubernetes or an image.
//!
//! Like Gardener, it passes over previews and expired versions, but not those that are unavailable.

use jiff::Timestamp;

use crate::gardener::profile::UpdateStrategy;
use crate::gardener::version::{Classification, Number, ProfileVersion, latest, preferred};

/// The versions among which maintenance chooses for something that runs `current`.
pub(super) struct Candidates<'a> {
    pub(super) versions: &'a [ProfileVersion],
    /// Whether the pool could run a version at all.
    pub(super) suits: &'a dyn Fn(&ProfileVersion) -> bool,
    pub(super) current: Number,
    pub(super) now: Timestamp,
}

fn major(version: &Number) -> u64 {
    version.parsed.major
}

fn minor(version: &Number) -> u64 {
    version.parsed.minor
}

impl<'a> Candidates<'a> {
    fn is(&self, version: &ProfileVersion, stage: Classification) -> bool {
        version.stage(self.now) == stage
    }

    /// The best higher version that has not expired, and shares that many leading numbers.
    fn higher(&self, shared: usize) -> Option<&'a ProfileVersion> {
        let leading = |version| [major(version), minor(version)].into_iter().take(shared);
        let higher = self.versions.iter().filter(|v| {
            v.version.order(&self.current).is_gt()
                && leading(&v.version).eq(leading(&self.current))
                && !self.is(v, Classification::Expired)
                && (self.suits)(v)
        });
        preferred(higher, self.now)
    }

    /// The target of an automatic update. A newer patch always comes first, so a pool that is
    /// behind may be updated on several days in a row.
    pub(super) fn automatic(&self, strategy: UpdateStrategy) -> Option<&'a ProfileVersion> {
        self.higher(2).or_else(|| match strategy {
            UpdateStrategy::Patch => None,
            UpdateStrategy::Minor => self.higher(1),
            UpdateStrategy::Major => self.higher(0),
        })
    }

    /// Where Kubernetes is forced to: the next minor version, even if all of it has expired.
    pub(super) fn next_kubernetes(&self) -> Option<&'a ProfileVersion> {
        let next = || {
            self.versions.iter().filter(|v| {
                major(&v.version) == major(&self.current)
                    && minor(&v.version).checked_sub(1) == Some(minor(&self.current))
                    && !self.is(v, Classification::Preview)
            })
        };
        latest(next().filter(|v| !self.is(v, Classification::Expired))).or_else(|| latest(next()))
    }

    /// Where an image is forced to: the next line of versions beyond its strategy. A line is not
    /// skipped for having expired.
    pub(super) fn next_image(&self, strategy: UpdateStrategy) -> Option<&'a ProfileVersion> {
        let line: fn(&Number) -> u64 = match strategy {
            UpdateStrategy::Patch => minor,
            UpdateStrategy::Minor => major,
            UpdateStrategy::Major => return None,
        };
        let later = self.versions.iter();
        let later = later.filter(|v| line(&v.version) > line(&self.current) && (self.suits)(v));
        let mut later: Vec<&ProfileVersion> = later.collect();
        later.sort_by(|a, b| a.version.order(&b.version));
        let eligible = |v: &&ProfileVersion| {
            (strategy == UpdateStrategy::Minor || major(&v.version) == major(&self.current))
                && !self.is(v, Classification::Preview)
        };
        let alive = |v: &&ProfileVersion| eligible(v) && !self.is(v, Classification::Expired);
        let first_line = |test: &dyn Fn(&&ProfileVersion) -> bool| {
            let all = || later.iter().copied().filter(test);
            let first = line(&all().next()?.version);
            latest(all().filter(|v| line(&v.version) == first))
        };
        // Gardener looks for a line in between only up to the living line after the one it has
        // found, and there also counts previews and the minor versions of other majors.
        let skips = |found: &&ProfileVersion| {
            let found = line(&found.version);
            let mut seen = later
                .iter()
                .take_while(|v| !alive(v) || line(&v.version) <= found);
            seen.any(|v| line(&v.version) < found)
        };
        (first_line(&alive).filter(|found| !skips(found))).or_else(|| first_line(&eligible))
    }
}
