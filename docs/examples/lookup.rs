fn f<'a>(scores: &'a mut Vec<i32>, fallback: i32) -> &'a i32 {
    let mut attempts = Box::new(0);
    while let Some(best) = find(scores) {
        *attempts = 1;
        if cond() {
            return best;
        }
    }
    push(scores, fallback);
    &0
}

fn find(scores: &Vec<i32>) -> Option<&i32> { scores.first() }
fn push(scores: &mut Vec<i32>, score: i32) { scores.push(score) }
fn cond() -> bool { true }
