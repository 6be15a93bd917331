//! The attributes of statwire's namespace, plain JSON and rows.

use statwire::Encode;
use statwire::wire::rows::{Cell, Role, Rows};
use statwire_schemas::hints::top_of_book::levels::Level;
use statwire_schemas::hints::top_of_book::{Book, View};
use statwire_schemas::hints::types::Side;

fn book() -> Book {
    let levels = vec![Level { side: Side::ASK, size: 3, ..Level::default() }];
    Book { last_price: None, volume: Some(u8::MAX), levels, venue: "XCME".into() }
}

#[test]
fn a_bit_says_what_is_present_so_that_no_value_is_a_null() {
    let bytes = book().to_vec().unwrap();
    assert_eq!(bytes[8..15], [0b10, 0, 0, 0, 0, 0, 0xff]);
    assert_eq!(Book::decode(&bytes).unwrap(), book());

    let bytes = Book { last_price: Some(f32::NAN), volume: None, ..book() }.to_vec().unwrap();
    assert_eq!(bytes[8..15], [0, 1, 0x7f, 0xc0, 0, 0, 0]);
    let view = View::parse(&bytes).unwrap();
    assert_eq!((view.last_price().map(f32::is_nan), view.volume()), (Some(true), None));
}

#[test]
fn plain_json_leaves_out_what_is_absent_and_needs_only_what_is_required() {
    let json = r#"{"kind":"top_of_book","venue":"XCME","volume":255,"levels":[{"side":"ask","size":3}]}"#;
    assert_eq!(serde_json::to_string(&book()).unwrap(), json);
    let read = |json| serde_json::from_str::<Book>(json).map_err(|error| error.to_string());
    assert_eq!(read(r#"{"volume":255,"levels":[{"side":"ask","size":3}]}"#), Ok(book()));
    assert!(read(r#"{"levels":[{"size":3}]}"#).unwrap_err().contains("`side`"));
    assert!(read(r#"{"lastPrice":1}"#).unwrap_err().contains("`lastPrice`"));
}

#[test]
fn rows_give_each_value_with_its_column() {
    let (book, mut rows) = (book(), Vec::new());
    book.rows(&mut |table, cells| rows.push((table.family, cells.to_vec())));
    assert_eq!(
        rows,
        [
            (Some("book"), vec![Cell::Text("XCME"), Cell::Absent, Cell::Integer(255)]),
            (Some("level"), vec![Cell::Choice(1, Some("ask")), Cell::Integer(3)]),
        ]
    );
    let roles = Vec::from_iter(Book::TABLE.columns.iter().map(|column| &column.role));
    assert_eq!(roles, [&Role::NamesRow, &Role::Figure(&["price", "last"]), &Role::Detail]);
}
