mod cases;
mod damage;
mod exact;
mod formats;
mod fuzz;
mod regvar;
mod source;
