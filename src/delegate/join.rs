//! Combines independent results, so that one error does not hide the others.

use super::Error;

/// Returns the values of a tuple of results, or one error with the findings of all that failed.
///
/// ```
/// # use gardener_worker::delegate::{disk_size_gib, join};
/// let sizes = join((disk_size_gib("a", "1Gi"), disk_size_gib("b", "2Gi")));
/// assert_eq!(sizes, Ok((1, 2)));
/// let sizes = join((disk_size_gib("a", "1"), disk_size_gib("b", "2")));
/// assert_eq!(sizes.unwrap_err().findings().len(), 2);
/// ```
pub fn join<T: Results>(results: T) -> Result<T::Values, Error> {
    results.join()
}

/// Like [`join`], for any number of results of one type.
pub fn join_all<T>(results: impl IntoIterator<Item = Result<T, Error>>) -> Result<Vec<T>, Error> {
    let (mut values, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => errors.push(error),
        }
    }
    Error::merge(errors).map_or(Ok(values), Err)
}

/// A tuple of two to eight results, which [`join`] takes.
pub trait Results {
    /// The tuple of their values.
    type Values;

    /// See [`join`].
    fn join(self) -> Result<Self::Values, Error>;
}

impl<A, B> Results for (Result<A, Error>, Result<B, Error>) {
    type Values = (A, B);

    fn join(self) -> Result<(A, B), Error> {
        match self {
            (Ok(a), Ok(b)) => Ok((a, b)),
            (Err(error), Ok(_)) | (Ok(_), Err(error)) => Err(error),
            (Err(a), Err(b)) => Err(Error::merge([a.clone(), b]).unwrap_or(a)),
        }
    }
}

/// Implements [`Results`] for a tuple by joining its first result with all the others.
macro_rules! results {
    ($($value:ident $type:ident),+) => {
        impl<A, $($type),+> Results for (Result<A, Error>, $(Result<$type, Error>),+) {
            type Values = (A, $($type),+);

            fn join(self) -> Result<Self::Values, Error> {
                let (first, $($value),+) = self;
                let (first, ($($value),+)) = (first, ($($value),+).join()).join()?;
                Ok((first, $($value),+))
            }
        }
    };
}

results!(r2 B, r3 C);
results!(r2 B, r3 C, r4 D);
results!(r2 B, r3 C, r4 D, r5 E);
results!(r2 B, r3 C, r4 D, r5 E, r6 F);
results!(r2 B, r3 C, r4 D, r5 E, r6 F, r7 G);
results!(r2 B, r3 C, r4 D, r5 E, r6 F, r7 G, r8 H);
