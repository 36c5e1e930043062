mod cases;
mod division;
mod harness;
mod launch;
mod table;
