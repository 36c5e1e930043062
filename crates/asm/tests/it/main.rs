mod cases;
mod fuzz;
mod source;
