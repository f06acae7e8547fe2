use crate::DataPlan;

/// Run records name their data by its hash, so a change to a generator or a text bank means that
/// the experiments in `runs/` have to be run again.
#[test]
fn each_script_gives_the_data_that_the_records_were_made_on() {
    for (script, sessions, facts, turns, hash) in [
        ("checkpoints", 8, 2, 4, "acb89c714b716a9fe1b031c5e65f5216"),
        ("decay", 8, 4, 24, "ff750349ed71c697a8e61a3746cc99cb"),
        ("project", 8, 3, 30, "e0db5beda59ed87933784b7e7c472d4a"),
        ("isolation", 8, 2, 3, "fc803e029a784cde9781774875a586df"),
        ("lifecycle", 12, 2, 9, "373c1319ddb6769540597838e27ff5bf"),
        ("memory", 12, 12, 18, "d73eba7e608ae9455d83c538a4c76d43"),
        ("recall", 24, 1, 8, "e914cf785523cb4e7dd3b6a07f30f11c"),
        (
            "conversation",
            12,
            10,
            200,
            "cf7d683332f4e9846ad5aa312dbca127",
        ),
        ("research", 8, 6, 12, "df298791628ef9d5a7dad52474ef3d66"),
    ] {
        let plan =
            format!("script = '{script}'\nsessions = {sessions}\nfacts = {facts}\nturns = {turns}");
        let data = toml::from_str::<DataPlan>(&plan)
            .unwrap()
            .generate()
            .unwrap();
        assert_eq!(data.hash(), hash, "{script}");
    }
}
