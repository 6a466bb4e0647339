//! Whole runs on a clock of our own, in steps of a millisecond.

use std::collections::BTreeSet;

use super::*;

/// How long it takes to open a device, in milliseconds.
const OPENING: u64 = 200;

#[derive(Clone, Copy)]
struct Case {
    device: DeviceId,
    millis: u64,
    ends_its_worker: bool,
}

fn case(device: u64, millis: u64) -> Case {
    Case {
        device: DeviceId(device),
        millis,
        ends_its_worker: false,
    }
}

#[derive(Debug, Default)]
struct Totals {
    millis: u64,
    openings: usize,
    seats: usize,
    longest_wait: u64,
}

/// A job that has its seat. It begins once its device is open.
struct Seated {
    case: Case,
    seat: usize,
    begins: u64,
}

fn request(device: Option<DeviceId>, since: Instant) -> Request {
    Request {
        label: "vulkan0".to_owned(),
        device,
        since,
        needs_new_worker: false,
    }
}

/// A run of `cargo gputest`, whose plan says how many jobs are to come.
fn planned_run(cases: &[Case], jobs: usize) -> Totals {
    simulate(cases, jobs, true)
}

fn run(cases: &[Case], jobs: usize) -> Totals {
    simulate(cases, jobs, false)
}

fn simulate(cases: &[Case], jobs: usize, is_planned: bool) -> Totals {
    let zero = Instant::now();
    let at = |millis| zero + Duration::from_millis(millis);
    let mut seating = Seating::new(zero);
    let mut open = vec![BTreeSet::new(); jobs];
    let mut seated: Vec<Seated> = Vec::new();
    let mut upcoming = cases.iter().copied();
    let mut totals = Totals::default();
    let mut in_flight = 0;
    for now in 0.. {
        for Seated { case, seat, begins } in &seated {
            if *begins == now {
                seating.began(*seat, &Vec::from_iter(open[*seat].clone()), at(now));
            }
            if begins + case.millis == now {
                if case.ends_its_worker {
                    open[*seat].clear();
                }
                seating.release(*seat, !case.ends_its_worker, at(now));
                in_flight -= 1;
            }
        }
        seated.retain(|job| job.begins + job.case.millis > now);
        for case in upcoming.by_ref().take(jobs - in_flight) {
            seating.ask(request(None, at(now)), (case, now), at(now));
            in_flight += 1;
        }
        seating.to_come = is_planned.then_some(upcoming.len());
        if in_flight == 0 {
            totals.millis = now;
            break;
        }
        for ((case, arrived), Grant { seat, may_open }) in seating.assign(at(now)) {
            assert!(seated.iter().all(|job| job.seat != seat));
            totals.seats = totals.seats.max(seat + 1);
            totals.longest_wait = totals.longest_wait.max(now - arrived);
            let mut begins = now + 1;
            if !open[seat].contains(&case.device) {
                if !may_open {
                    seating.lacks(seat, case.device);
                    seating.release(seat, true, at(now));
                    let again = request(Some(case.device), at(arrived));
                    seating.ask(again, (case, arrived), at(now));
                    continue;
                }
                open[seat].insert(case.device);
                totals.openings += 1;
                begins += OPENING;
            }
            seated.push(Seated { case, seat, begins });
        }
    }
    totals
}

#[test]
fn a_few_small_cases_share_one_device() {
    let totals = run(&[case(0, 1); 90], 8);
    assert_eq!((totals.openings, totals.seats), (1, 1));
}

#[test]
fn a_few_small_cases_open_each_of_their_devices_once() {
    let cases: Vec<_> = (0..60).map(|index| case(index % 5, 1)).collect();
    assert_eq!(run(&cases, 8).openings, 5);
}

#[test]
fn a_long_run_gets_every_seat_and_no_more() {
    let totals = run(&[case(0, 49); 4000], 8);
    assert_eq!((totals.openings, totals.seats), (8, 8));
    assert!(totals.millis < 4000 * 50 / 8 * 11 / 10, "{totals:?}");
}

#[test]
fn slow_cases_get_their_seats_about_as_fast_as_the_driver_opens_devices() {
    let totals = run(&[case(0, 60_000); 16], 16);
    assert_eq!(totals.seats, 16);
    assert!(totals.longest_wait < 17 * OPENING, "{totals:?}");
}

#[test]
fn cases_of_middling_length_get_their_seats_nearly_as_fast() {
    let totals = run(&[case(0, 60); 900], 16);
    assert_eq!(totals.seats, 16);
    assert!(totals.millis < 6_000, "{totals:?}");
}

#[test]
fn small_cases_behind_two_slow_ones_do_not_each_open_a_device() {
    let mut cases = vec![case(0, 1_500); 2];
    cases.extend([case(0, 2); 100]);
    let totals = run(&cases, 16);
    assert!(totals.openings <= 5, "{totals:?}");
}

#[test]
fn a_planned_run_opens_no_device_for_its_last_few_cases() {
    let cases = [case(0, 4); 90];
    assert_eq!(run(&cases, 16).openings, 2);
    assert_eq!(planned_run(&cases, 16).openings, 1);
}

#[test]
fn a_plan_never_makes_a_run_much_longer() {
    /// A driver closes one device at a time, which the clock here leaves out.
    const CLOSING: u64 = OPENING / 3;
    let whole = |totals: Totals| totals.millis + CLOSING * totals.openings as u64;
    for (count, millis) in [(3, 30_000), (16, 800), (40, 100), (900, 60), (4000, 2)] {
        let cases = vec![case(0, millis); count];
        let planned = whole(planned_run(&cases, 16));
        let unplanned = whole(run(&cases, 16));
        assert!(
            planned * 10 <= unplanned * 11,
            "{count}: {planned} {unplanned}"
        );
    }
}

#[test]
fn an_opening_that_hangs_holds_up_each_job_for_a_second() {
    let zero = Instant::now();
    let mut seating = Seating::new(zero);
    for ticket in 0..3 {
        seating.ask(request(None, zero), ticket, zero);
    }
    for seconds in 0..3 {
        let now = zero + LONGEST_WAIT * seconds;
        assert_eq!(seating.assign(now).len(), 1);
        assert!(seating.assign(now + LONGEST_WAIT / 2).is_empty());
    }
}

#[test]
fn workers_that_their_cases_end_are_replaced_side_by_side() {
    let fatal = Case {
        ends_its_worker: true,
        ..case(0, 1)
    };
    let totals = run(&[fatal; 400], 8);
    assert_eq!((totals.openings, totals.seats), (400, 8));
    assert!(totals.millis < 400 * OPENING / 6, "{totals:?}");
}

#[test]
fn only_a_worker_that_has_been_idle_is_vacated() {
    let zero = Instant::now();
    let later = zero + Duration::from_secs(5);
    let mut seating = Seating::new(zero);
    for ticket in 0..3 {
        let request = Request {
            needs_new_worker: true,
            ..request(None, zero)
        };
        seating.ask(request, ticket, zero);
    }
    assert_eq!(seating.assign(zero).len(), 3);
    seating.release(0, true, zero);
    seating.release(1, true, later);
    assert_eq!(seating.vacate(Duration::from_secs(5), later), [0]);
    assert_eq!(seating.vacate(Duration::ZERO, later), [1]);

    // Those seats are filled again one at a time, like new ones.
    seating.release(2, true, later);
    seating.vacate(Duration::ZERO, later);
    for ticket in 0..3 {
        seating.ask(request(None, later), ticket, later);
    }
    assert_eq!(seating.assign(later).len(), 1);
}
