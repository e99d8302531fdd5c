//! Work on several threads, with results in the order of the input.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use anyhow::{Context, Result};

/// How far each thread may run ahead of a slow item.
const AHEAD_ITEMS: usize = 16;

/// Hands `work(item)` to `emit` for each item in order, until `emit` fails. Items are drawn only as
/// threads come free, so memory does not grow with their number.
pub fn map_ordered<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
    mut emit: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    if threads <= 1 {
        return items.map(work).try_for_each(emit);
    }
    let (items, work) = (&Mutex::new(items.fuse()), &work);
    std::thread::scope(|scope| {
        let (order, slots) = sync_channel(AHEAD_ITEMS * threads);
        for order in std::iter::repeat_n(order, threads) {
            // An item's slot joins the queue under the lock that drew it, which fixes the order.
            let draw = move || {
                let mut items = items.lock().ok()?;
                let item = items.next()?;
                let (fill, slot) = sync_channel(1);
                order.send(slot).ok()?;
                Some((item, fill))
            };
            scope.spawn(move || {
                while let Some((item, fill)) = draw() {
                    let _ = fill.send(work(item));
                }
            });
        }
        (slots.into_iter()).try_for_each(|slot| emit(slot.recv().context("internal fault")?))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_keep_their_order() {
        for threads in [1, 2, 5] {
            let mut seen = Vec::new();
            let uneven = |n: usize| (0..n % 7).for_each(|_| std::thread::yield_now());
            let work = |n| (uneven(n), n).1;
            let keep = |n| {
                seen.push(n);
                Ok(())
            };
            map_ordered(0..300, threads, work, keep).unwrap();
            assert_eq!(seen, Vec::from_iter(0..300));
        }
    }

    #[test]
    fn an_endless_input_is_left_when_the_output_fails() {
        let drawn = AtomicUsize::new(0);
        let endless = std::iter::repeat_with(|| drawn.fetch_add(1, Ordering::Relaxed));
        assert!(map_ordered(endless, 3, |n| n, |_| anyhow::bail!("full")).is_err());
        assert!(drawn.into_inner() <= 3 * AHEAD_ITEMS + 5);
    }
}
