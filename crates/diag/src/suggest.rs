/// The candidate that `word` is most likely a misspelling of, if any is close. Letter case is ignored.
pub fn closest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    // Comparing is quadratic, and nobody misspells a name this long.
    if word.len() > 200 {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let allowed = (word.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.as_ref().to_ascii_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < word.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// The advice "did you mean ...?" for the [`closest`] candidate.
pub fn did_you_mean<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    closest(word, candidates).map(|candidate| format!("did you mean `{}`?", candidate.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn suggests_only_what_is_close() {
        let names = ["v_mov_b32", "s_mov_b32", "y"];
        assert_eq!(closest("V_MVO_B32", names), Some("v_mov_b32"));
        assert_eq!(closest("ds_read_b32", names), None);
        assert_eq!(closest("x", names), None);
    }
}
