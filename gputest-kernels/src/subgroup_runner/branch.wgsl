fn run() {
    if lanes_has(trial.enter, lane) { report_active(); operation(); }
}
