mod lines;
mod listing;
mod properties;
mod random;
mod table;
