// Package simulation tests the real queue, reconciler and store on a virtual clock, against publishers that
// know the truth. It has only tests; the folder kills holds those that kill the real program.
//
// A seed makes one world: a few destinations, each with its own mix of window and check, writes of all four
// origins, operators, and a choice of the faults in fault_test.go. An oracle that keeps its own books judges
// every commit and every request, and names the invariant that a violation breaks. Then the world heals, and
// every intent must come to rest. A seed always gives the same run:
//
//	go test ./reconciler/simulation                      # the fixed seeds
//	go test ./reconciler/simulation -run Seeds -seed 17  # one seed, with its trace
//	reconciler/simulation/soak                           # a million intents and 1,000 kills
//	reconciler/simulation/soak guards                    # break each guard, and see what catches it
//
// # Assumptions
//
// The world stays within what indoubt promises, and nothing is shown about one that does not.
//
//   - A request arrives at least five seconds inside the margin, or never. The five seconds stand for the
//     rounding of a Date header, its time on the way, and the two seconds that clocks may disagree unnoticed.
//     The machine does not sleep between the last test of the lease and the first byte.
//   - A publisher remembers a key for at least the declared window, for each account and each way of carrying
//     it, by a clock that runs true, though at any offset. One that ignores keys is declared or probed as such.
//   - A publisher that records keys late does so within replay.after of the request leaving.
//   - An answer that means "not executed" or "rejected" is true of that request. Listings may lag, fail and
//     hold look-alikes, but show no record that does not exist.
//   - Time that none of the machine's clocks counted, as in a paused virtual machine, passes only between
//     requests, and only where the publisher always tells its time.
//   - A caller that sends for itself sends once for each leave, in the time that the leave allows, to the URL
//     and with the secret that the destination then had. Its reports may be late or missing, and are not false.
//   - An imported write is no longer on its way. An operator who vouches for its time is right about that time,
//     and about its URL and account. Otherwise operators may decide anything, at any moment.
//   - After a restore nobody submits a key again that is newer than the copy.
//   - A commit is whole or absent, though it may report failure and go through. Package storage tests damage.
//
// A write may take effect once, and once more for each time that a person accepted the risk of a duplicate.
// Those duplicates are counted apart, and so are the repeats of writes that a profile marks as harmless.
//
// The publisher is played at the publisher.Remote interface, and callers and operators make the transactions
// that package service makes. So HTTP, the reading of answers and secrets themselves are outside this test: of
// invariant 9 it sees only that a write goes to the URL that its own destination names at that moment. Drafts and
// their chains are outside it too, as is whatever begins only at thousands of intents in one store.
package simulation
