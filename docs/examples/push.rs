pub fn main() {
    let mut names = vec!["ann"];
    let first = &names[0];
    names.push("bob");
    println!("{first}");
}
