//! Limits on charts, far above real use, so that a bad chart cannot stall or exhaust the process.
//! `docs/reference/charts.md` lists them for users.

/// Bytes in all files of a chart, unpacked and with its subcharts.
pub(super) const CHART_BYTES: usize = 100 << 20;
/// Files and folders in a chart, with its subcharts.
pub(super) const FILES: usize = 20_000;
/// Levels of subcharts.
pub(super) const SUBCHART_DEPTH: usize = 16;
/// Subcharts, counting each alias.
pub(super) const SUBCHARTS: usize = 1000;
/// Keys in a path of `--set` or `import-values`.
pub(super) const PATH_DEPTH: usize = 31;
/// Levels of blocks and parentheses in one template.
pub(super) const SYNTAX_DEPTH: usize = 100;
/// Levels of `include`, `template` and `tpl`.
pub(super) const CALL_DEPTH: usize = 1000;
/// Levels of blocks and parentheses, summed over nested calls.
pub(super) const STACK_DEPTH: usize = 20 * CALL_DEPTH;
/// Bytes in the output, and in any one text or list.
pub(super) const OUTPUT_BYTES: usize = 32 << 20;
/// Bytes of memory in the rendered objects, with their aliases expanded.
pub(super) const OBJECT_BYTES: usize = 256 << 20;
/// Commands and loop rounds in one rendering.
pub(super) const STEPS: usize = 2_000_000;
/// Bytes that one rendering's functions read and write.
pub(super) const WORK_BYTES: usize = 512 << 20;

/// Values that are tried in place of a random number, a key or the clock.
pub(super) const CANDIDATES: usize = 24;

/// Runs `step` of a recursion, on a new piece of stack if the thread's own is running out.
///
/// The limits bound the depth, but a tokio worker's 2 MiB would not hold it in a debug build.
/// The margin is for what recurses without this guard: values, which nest 128 deep at most,
/// and the compiler of regular expressions.
pub(super) fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, step)
}
