mod cases;
mod fuzz;
mod regvar;
mod source;
