//! The bound on the request log. Its rows are put in by SQL, which is quick.

use ctxmem_store::limits::LOGGED_REQUESTS;
use ctxmem_store::{LoggedRequest, RequestFilter};

use super::Place;

#[tokio::test]
async fn the_oldest_request_goes_when_the_log_is_full() {
    let place = Place::new();
    let user = place.user().await;
    let request = |id: &str| LoggedRequest {
        id: id.into(),
        ..LoggedRequest::default()
    };
    user.add_request(request("oldest"), None).await.unwrap();
    let fill = format!(
        "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {LOGGED_REQUESTS})
         INSERT INTO requests (owner, number, name, created, outcome)
         SELECT owner, i, 'r-' || i, created, 'answered' FROM n, requests WHERE number = 1"
    );
    place.connect().execute_batch(&fill).unwrap();

    user.add_request(request("fits"), None).await.unwrap();
    assert!(user.request("oldest").await.is_ok());
    user.add_request(request("one more"), None).await.unwrap();
    assert!(user.request("oldest").await.is_err());
    let all = RequestFilter::default();
    let count = user.fold_requests(&all, 0, |count, _| *count += 1).await;
    assert_eq!(count.unwrap(), LOGGED_REQUESTS);
}
